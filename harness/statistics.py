"""The statistics of a board. Seeds pair the runs of two methods."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

LEVEL = 0.05


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p: float


def aulc(labels: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """The area under each learning curve over its width: its mean height."""
    if len(labels) == 1:
        return curves[..., 0]
    return np.trapezoid(curves, labels) / (labels[-1] - labels[0])


def paired(differences: np.ndarray) -> Difference:
    """The mean of two or more differences, its t-interval, and the two-sided p-value."""
    mean, freedom = float(differences.mean()), len(differences) - 1
    error = float(differences.std(ddof=1) / np.sqrt(len(differences)))
    half = float(stdtrit(freedom, 1 - LEVEL / 2)) * error
    p = 2 * float(stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)
    return Difference(mean, mean - half, mean + half, p)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Which hypotheses Holm's step-down procedure rejects."""
    order = np.argsort(p_values)
    rejected = np.empty(len(order), bool)
    rejected[order] = np.logical_and.accumulate(
        p_values[order] * np.arange(len(order), 0, -1) <= LEVEL
    )
    return rejected


def ranks(scores: np.ndarray) -> list[int]:
    """For each row of a methods × seeds matrix, 1 plus the number of rows that beat it."""
    pairs = list(combinations(range(len(scores)), 2))
    tests = [paired(scores[first] - scores[second]) for first, second in pairs]
    result = [1] * len(scores)
    for pair, test, rejected in zip(
        pairs, tests, holm(np.array([t.p for t in tests])), strict=True
    ):
        if rejected:
            result[pair[test.mean > 0]] += 1
    return result
