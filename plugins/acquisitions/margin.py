"""Margin sampling (Scheffer, Decomain and Wrobel, 2001)."""

import numpy as np

import harness

from ..kernels.distributions import averaged, margin
from ..kernels.ranking import lowest


def select(pool: harness.Pool, n: int) -> np.ndarray:
    """The examples whose two likeliest classes are closest."""
    return lowest(averaged(margin, pool.probabilities(), pool.kind), n)
