"""Entropy sampling (Settles, 2009, after Shannon)."""

import numpy as np

import harness

from ..kernels.distributions import averaged, entropy
from ..kernels.ranking import highest


def select(pool: harness.Pool, n: int) -> np.ndarray:
    """The examples whose predicted distribution has the highest entropy."""
    return highest(averaged(entropy, pool.probabilities(), pool.kind), n)
