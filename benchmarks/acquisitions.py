"""The heavy acquisitions against scikit-activeml and scikit-learn, on the same outputs."""

from statistics import geometric_mean

import numpy as np
from skactiveml.pool import Badge, ContrastiveAL, MaxHerding, TypiClust
from sklearn.cluster import KMeans

from harness_plugins.acquisitions import badge, cal
from harness_plugins.kernels.blocks import nearest
from tests import objectives, peers
from tests.pools import output_pool, select

from .common import timed
from .outputs import synthetic

HEADER = ("Work", "harness", "Peer", "Ratio", "Target", "Our objective ÷ the peer's")
LABELLED, TOLERANCE = 1000, 0.02

# Candidates, width, classes and picks. A large size is Java250's, or what the peer fits in 16 GB.
SIZES = {
    "badge": [(10_000, 250, 50, 100), (80_000, 250, 50, 100)],
    "cal": [(10_000, 768, 250, 100), (62_500, 768, 250, 625)],
    "typiclust": [(20_000, 768, 2, 200), (62_500, 768, 2, 625)],
    "maxherding": [(10_000, 768, 2, 100), (36_000, 768, 2, 100)],
    "kmeans": [(10_000, 768, 2, 100), (62_500, 768, 2, 625)],
}


def run():
    ratios = []
    for name, sizes in SIZES.items():
        select(name, output_pool(synthetic(3000, 64, 5), 100), 10)  # compiles
        for size in sizes:
            ratio, row = compare(name, *size)
            yield row
        ratios.append(ratio)
    yield ["Geometric mean at the large sizes", "", "", f"{geometric_mean(ratios):.0f}×", "10×", ""]


def compare(name, size, width, classes, n):
    outputs = synthetic(size + LABELLED, width, classes)
    pool = output_pool(outputs, LABELLED)
    peer, objective = CONTESTS[name]
    seconds, picks = timed(lambda: select(name, output_pool(outputs, LABELLED), n), 5)
    peer_seconds, peer_picks = timed(
        peer(outputs["features"], outputs["probabilities"], pool, n), 5
    )
    what, lower_is_better, score = objective
    share = score(pool, picks) / score(pool, np.asarray(peer_picks))
    assert (share - 1 if lower_is_better else 1 - share) < TOLERANCE, f"{name}: {what} {share}"
    return peer_seconds / seconds, [
        f"`{name}`, {n} of {size:,} × {width}" + f", {classes} classes" * (classes > 2),
        f"{seconds:.2f} s",
        f"{peer_seconds:.1f} s",
        f"{peer_seconds / seconds:.1f}×",
        "3×",
        f"{share:.3f} ({what})",
    ]


def peer_badge(features, probabilities, pool, n):
    peer = Badge(clf_embedding_flag_name="embed", random_state=0)
    return lambda: peers.query(peer, probabilities, features, LABELLED, n)


def peer_cal(features, probabilities, pool, n):
    peer = ContrastiveAL({"n_neighbors": 10}, clf_embedding_flag_name="embed", random_state=0)
    return lambda: peers.query(peer, probabilities, features, LABELLED, n)


def peer_typiclust(features, probabilities, pool, n):
    peer, labels = TypiClust(k=20, random_state=0), peers.labels_of(len(features), LABELLED)
    return lambda: peer.query(features, labels, batch_size=n)


def peer_maxherding(features, probabilities, pool, n):
    """It is given our kernel's width for nothing."""
    kernel = {"gamma": 0.5 / float(objectives.kernel_width(pool)) ** 2}
    peer = MaxHerding(normalize_samples=False, metric_dict=kernel, random_state=0)
    return lambda: peer.query(features, peers.labels_of(len(features), LABELLED), batch_size=n)


def peer_kmeans(features, probabilities, pool, n):
    return lambda: KMeans(n, random_state=0).fit_transform(features[: len(pool)]).argmin(axis=0)


def gradient_error(pool, picks):
    return nearest(badge.gradient_distances(pool), np.arange(len(pool)), picks)[1].mean()


def squared_error(pool, picks):
    return np.square(nearest(pool.distances, np.arange(len(pool)), picks)[1]).mean()


def divergence(pool, picks):
    return cal.divergences(pool, 10)[picks].mean()


def density(pool, picks):
    return np.mean(1 / np.sort(pool.distances(picks))[:, 1:21].mean(axis=1))


CONTESTS = {
    "badge": (peer_badge, ("squared error", True, gradient_error)),
    "cal": (peer_cal, ("divergence", False, divergence)),
    "typiclust": (peer_typiclust, ("density", False, density)),
    "maxherding": (peer_maxherding, ("coverage", False, objectives.coverage)),
    "kmeans": (peer_kmeans, ("squared error", True, squared_error)),
}
