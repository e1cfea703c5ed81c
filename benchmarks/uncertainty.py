"""The acquisitions that rank probabilities, against scikit-activeml's on the same outputs."""

import numpy as np
from skactiveml.pool import UncertaintySampling

from tests import peers
from tests.pools import output_pool, select

from .common import timed
from .outputs import synthetic

POINTS, CLASSES, PICKS = 62_500, 250, 625
METHODS = {"lc": "least_confident", "margin": "margin_sampling", "entropy": "entropy"}


def run():
    probabilities = synthetic(POINTS, 1, CLASSES)["probabilities"]
    for name in METHODS:
        yield compare(name, probabilities)


def compare(name, p):
    peer = UncertaintySampling(METHODS[name], random_state=0)
    seconds, picks = timed(lambda: select(name, output_pool({"probabilities": p}), PICKS))
    peer_seconds, peer_picks = timed(lambda: peers.query(peer, p, None, 0, PICKS))
    assert len(np.intersect1d(picks, peer_picks)) >= PICKS - 2  # the two round differently
    work = f"`{name}`, {PICKS} of {POINTS:,}, {CLASSES} classes"
    return [work, f"{seconds:.3f} s", f"{peer_seconds:.2f} s", f"{peer_seconds / seconds:.1f}×", ""]
