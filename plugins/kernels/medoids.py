"""The centres of k-medoids: members of the clusters, under any distance."""

import numpy as np

from .blocks import Measure, nearest
from .central import most_central
from .greedy import Coverage

_SAMPLE = 4096
_EXACT_MEDOID = 256  # members


class Medoids:
    def __init__(self, measure: Measure, size: int, rng: np.random.Generator) -> None:
        self._measure, self._size, self._rng = measure, size, rng

    def start(self, count: int) -> int:
        """PAM's BUILD (Kaufman and Rousseeuw, 1990): each medoid lowers the total cost most."""
        # Under a metric, no two points are farther apart than this.
        far = 2 * nearest(self._measure, np.arange(self._size), np.arange(1))[1].max()
        coverage = Coverage(
            self._measure, np.full(self._size, far), np.negative, np.ones(self._size)
        )
        self._centres = coverage.pick(count, _SAMPLE, self._rng)
        return count

    def nearest(self, rows: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return nearest(self._to_medoids, rows, clusters)

    def move(self, clusters: np.ndarray, members: np.ndarray, starts: np.ndarray) -> np.ndarray:
        before = self._centres[clusters]
        self._centres[clusters] = most_central(
            self._measure,
            members,
            starts,
            lambda block: block.sum(axis=1),
            _EXACT_MEDOID,
            self._rng,
        )
        return clusters[self._centres[clusters] != before]

    def _to_medoids(self, rows: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """Points that are equally far from all medoids are dealt out evenly, by a last digit."""
        block = np.array(self._measure(rows, self._centres[clusters]))
        dealt = (rows % len(self._centres))[:, None] == clusters
        block[dealt] = np.nextafter(block[dealt], 0)
        return block
