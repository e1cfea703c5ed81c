"""k-means, or k-medoids under a distance with no centroid. One loop serves both."""

from typing import NamedTuple, Protocol

import numpy as np

import harness

from .centroids import Centroids
from .medoids import Medoids

_MOST_STEPS = 100
_TOLERANCE = 4e-4  # it stops when a step lowers the total cost by less than this share


class Centres(Protocol):
    def start(self, count: int) -> int:
        """Place at most `count` first centres, and say how many."""

    def nearest(self, rows: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the place in `clusters` of the nearest centre, and its cost there."""

    def move(self, clusters: np.ndarray, members: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Centre these clusters on their members, and return all whose centre has moved."""


class Clusters(NamedTuple):
    owners: np.ndarray  # by point: its cluster
    costs: np.ndarray  # by point: its squared distance to a centroid, or its distance to a medoid

    def members(self, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points of `clusters`, which are sorted, and where each starts among them."""
        points = np.flatnonzero(np.isin(self.owners, clusters))
        points = points[np.argsort(self.owners[points], kind="stable")]
        return points, np.append(self.owners[points].searchsorted(clusters), len(points))


def cluster(pool: harness.Pool, count: int) -> Clusters:
    """At most `count` clusters of the candidates: fewer where copies leave some empty."""
    coordinates = pool.coordinates()
    centres: Centres = (
        Medoids(pool.distances, len(pool), pool.rng)
        if coordinates is None
        else Centroids(coordinates, pool.device, pool.rng)
    )
    return _settle(centres, len(pool), centres.start(count))


def _settle(centres: Centres, size: int, count: int) -> Clusters:
    """Lloyd's steps. A point is measured against centres that stayed only if its cost has risen."""
    everything, changed = np.arange(size), np.arange(count)
    now = Clusters(*centres.nearest(everything, changed))
    steps_left = _MOST_STEPS
    while True:
        # With no steps left, centres that are past their means still fall back to them.
        changed = np.intersect1d(changed, now.owners) if steps_left > 0 else changed[:0]
        if not len(moved := centres.move(changed, *now.members(changed))):
            return now
        places, costs = centres.nearest(everything, moved)
        switch = np.isin(now.owners, moved) | (costs < now.costs)
        owners, costs = (
            np.where(switch, moved[places], now.owners),
            np.where(switch, costs, now.costs),
        )
        risen, stayed = np.flatnonzero(costs > now.costs), np.setdiff1d(np.arange(count), moved)
        if len(risen) and len(stayed):
            places, others = centres.nearest(risen, stayed)
            closer = others < costs[risen]
            owners[risen[closer]], costs[risen[closer]] = stayed[places[closer]], others[closer]
        left = owners != now.owners
        changed = np.union1d(now.owners[left], owners[left])
        settled = costs.sum(dtype=float) >= (1 - _TOLERANCE) * now.costs.sum(dtype=float)
        now, steps_left = Clusters(owners, costs), 0 if settled else steps_left - 1
