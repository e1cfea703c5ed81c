"""MaxHerding (Bae, Noh and Sutherland, 2024)."""

import numpy as np

import harness

from ..kernels.herding import herd


def select(pool: harness.Pool, n: int, width: float, sample: int) -> np.ndarray:
    """Each pick adds the most to how well the labelled examples cover the pool."""
    return herd(pool, n, np.ones(len(pool)), width, sample)
