"""Greedy coverage of the pool under a Gaussian kernel on the run's distance."""

from functools import partial

import numpy as np

import harness

from .blocks import nearest
from .greedy import Coverage
from .ranking import sample

_PAIRED_FOR_WIDTH = 256


def herd(pool: harness.Pool, n: int, weights: np.ndarray, width: float, most: int) -> np.ndarray:
    """Each pick adds the most to Σ weight(x) × max(k(x, pick) − covered(x), 0)."""
    to_labelled = partial(pool.distances, to=pool.labelled)
    _, gaps = nearest(to_labelled, np.arange(len(pool)), np.arange(len(pool.labelled)))
    sigma = width * _typical_gap(pool, gaps)

    def gaussian(distances: np.ndarray) -> np.ndarray:
        return np.exp(np.square(distances / np.float32(sigma)) / -2)

    return Coverage(pool.distances, gaps, gaussian, weights).pick(n, most, pool.rng)


def _typical_gap(pool: harness.Pool, gaps: np.ndarray) -> float:
    """The median distance to the nearest label or, with none, between candidates; copies aside."""
    if not len(pool.labelled):
        some = sample(len(pool), _PAIRED_FOR_WIDTH, pool.rng)
        gaps = pool.distances(some, some)
    return float(np.median(gaps[gaps > 0])) if gaps.any() else 1.0
