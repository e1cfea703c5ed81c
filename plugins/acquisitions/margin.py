"""Margin sampling (Scheffer, Decomain and Wrobel, 2001)."""

import numpy as np

import harness


def select(pool: harness.Pool, n: int) -> np.ndarray:
    """The examples whose two likeliest classes are closest."""
    second, first = np.partition(pool.probabilities(), -2, axis=1)[:, -2:].T
    return np.argsort(first - second, kind="stable")[:n]
