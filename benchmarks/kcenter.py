"""`kcenter` against scikit-activeml's CoreSet, on the same vectors."""

import numpy as np
from skactiveml.pool import CoreSet

from harness_plugins.acquisitions import kcenter
from tests.pools import vector_pool

from .common import note, timed

POINTS, WIDTH, LABELLED, PICKS = 62_500, 768, 3000, 625


def run():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((POINTS, WIDTH), np.float32)
    yield compare("Gaussian", noise)
    centres = rng.standard_normal((250, WIDTH), np.float32)
    yield compare("250 clusters", centres[rng.integers(250, size=POINTS)] + 0.5 * noise)


def compare(name, vectors):
    labels = np.where(np.arange(POINTS) < LABELLED, 0, np.nan)
    seconds, picks = timed(
        lambda: kcenter.select(vector_pool(vectors[LABELLED:], vectors[:LABELLED]), PICKS)
    )
    peer_seconds, peer_picks = timed(
        lambda: CoreSet(random_state=0).query(vectors, labels, batch_size=PICKS)
    )
    shared = len(np.intersect1d(picks + LABELLED, peer_picks))
    note(f"kcenter, {name}: {shared} of {PICKS} picks are the peer's")
    assert shared >= 0.99 * PICKS  # the two round differently
    work = f"`kcenter`, {POINTS:,} × {WIDTH}, {name}"
    return [
        work,
        f"{seconds:.2f} s",
        f"{peer_seconds:.1f} s",
        f"{peer_seconds / seconds:.0f}×",
        "5×",
    ]
