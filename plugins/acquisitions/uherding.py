"""Uncertainty herding (Bae, Oliveira and Sutherland, 2025)."""

import numpy as np

import harness

from ..kernels.calibration import fitted_power, note_forecast, sharpened
from ..kernels.distributions import averaged, margin
from ..kernels.herding import herd


def select(pool: harness.Pool, n: int, width: float, sample: int) -> np.ndarray:
    """`maxherding`, with each candidate counted by the model's calibrated doubt about it."""
    if pool.kind == "generation":
        return herd(pool, n, 1 - pool.confidence(), width, sample)
    power = fitted_power(pool)
    doubt = averaged(lambda p: 1 - margin(sharpened(p, power)), pool.probabilities(), pool.kind)
    picks = herd(pool, n, doubt, width, sample)
    note_forecast(pool, picks)
    return picks
