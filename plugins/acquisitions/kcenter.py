"""k-Center-Greedy (Sener and Savarese, 2018, Algorithm 1)."""

import numpy as np

import harness

from ..kernels.farthest import Cover


def select(pool: harness.Pool, n: int) -> np.ndarray:
    """Each pick is the candidate farthest from all that is labelled or picked."""
    return Cover(pool).extend(n).picks
