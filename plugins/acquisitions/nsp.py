"""Normalised sequence probability (Ueffing and Ney, 2007; Tsvigun et al., 2022)."""

import numpy as np

import harness

from ..kernels.ranking import lowest


def select(pool: harness.Pool, n: int) -> np.ndarray:
    """The examples whose generated sequence is least likely, token for token."""
    return lowest(pool.likelihood(), n)
