"""The baseline."""

import numpy as np

import harness


def select(pool: harness.Pool, n: int) -> np.ndarray:
    return pool.rng.choice(len(pool), n, replace=False)
