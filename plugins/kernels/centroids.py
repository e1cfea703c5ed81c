"""The centres of k-means: means of points, on the run's device."""

import numpy as np
import torch
from torch.nn import functional

from .blocks import nearest
from .greedy import Coverage
from .neighbours import largest_products
from .seeding import kmeans_plus_plus
from .squared import SquaredDistances
from .tensors import on_device, to_numpy

_OVERSHOOT = 0.8  # of a step; under 1, every step still lowers the cost
_UNTHINNED = 32  # one seed in this many is as k-means++ drew it
_JUDGES_A_SEED, _FEWEST_JUDGES = 100, 16_384  # the points on which the other seeds are judged


class Centroids:
    def __init__(self, coordinates: np.ndarray, device: str, rng: np.random.Generator) -> None:
        points = on_device(coordinates, device)
        self._points = points - points.mean(dim=0)  # near the origin, products keep more digits
        self._measure, self._rng = SquaredDistances(self._points), rng

    def start(self, count: int) -> int:
        """k-means++ draws too many seeds. The first few stay, and the rest are thinned greedily."""
        measure, size, rng = self._measure, len(self._points), self._rng
        draws = min(4 * count + 64, 2 * count + 2048)
        seeds = kmeans_plus_plus(measure, size, int(rng.integers(size)), draws, rng)
        if len(seeds) > count:
            kept, others = np.split(seeds, [count // _UNTHINNED + 1])
            _, gaps = nearest(measure, np.arange(size), kept)
            coverage = Coverage(measure, gaps, np.negative, np.ones(size))
            judges = max(_FEWEST_JUDGES, _JUDGES_A_SEED * count)
            seeds = np.concatenate(
                [kept, coverage.pick_among(others, count - len(kept), judges, rng)]
            )
        self._centres = self._points[self._index(seeds)]
        # The first step, from a seed, says nothing of where the next will go.
        self._means, self._ahead, self._overshoot = self._centres.clone(), seeds[:0], 0.0
        return len(seeds)

    def nearest(self, rows: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points, norms = self._points, self._measure.norms
        if len(rows) < len(points):
            points, norms = points.index_select(0, self._index(rows)), norms[self._index(rows)]
        centres = self._centres[self._index(clusters)]
        closeness, places = largest_products(points, centres, 1, centres.square().sum(dim=1) / -2)
        return to_numpy(places[:, 0]), to_numpy(norms - 2 * closeness[:, 0])

    def move(self, clusters: np.ndarray, members: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """A centre goes past its mean, which halves the steps, and falls back once that rests."""
        moved, moving = np.union1d(clusters, self._ahead), self._index(clusters)
        before = self._centres[moving]
        # Unlike index_add, this sums in one order on CUDA too.
        self._means[moving] = functional.embedding_bag(
            self._index(members), self._points, self._index(starts[:-1]), mode="sum"
        ) / self._index(np.diff(starts)[:, None])
        self._centres = self._means.clone()
        self._centres[moving] += self._overshoot * (self._means[moving] - before)
        self._ahead, self._overshoot = clusters, _OVERSHOOT
        return moved

    def _index(self, positions: np.ndarray) -> torch.Tensor:
        return on_device(positions, self._points.device)
