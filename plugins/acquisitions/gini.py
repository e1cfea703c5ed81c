"""DeepGini (Feng et al., 2020)."""

import numpy as np

import harness

from ..kernels.distributions import averaged
from ..kernels.ranking import lowest


def select(pool: harness.Pool, n: int) -> np.ndarray:
    """The examples with the lowest sum of squared probabilities."""
    return lowest(averaged(lambda p: np.vecdot(p, p), pool.probabilities(), pool.kind), n)
