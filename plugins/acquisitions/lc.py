"""Least confidence (Lewis and Gale, 1994)."""

import numpy as np

import harness

from ..kernels.distributions import averaged
from ..kernels.ranking import lowest


def select(pool: harness.Pool, n: int) -> np.ndarray:
    """The examples whose likeliest class is least likely."""
    return lowest(averaged(lambda p: p.max(axis=-1), pool.probabilities(), pool.kind), n)
