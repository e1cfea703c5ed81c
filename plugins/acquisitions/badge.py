"""Batch active learning by diverse gradient embeddings (Ash et al., 2020)."""

import numpy as np

import harness

from ..kernels.ranking import topped_up
from ..kernels.seeding import kmeans_plus_plus
from ..kernels.squared import SquaredDistances
from ..kernels.tensors import on_device


def select(pool: harness.Pool, n: int) -> np.ndarray:
    """k-means++ seeding on the last layer's gradients, from the largest."""
    between = gradient_distances(pool)
    largest = int(between.norms.argmax())
    return topped_up(kmeans_plus_plus(between, len(pool), largest, n, pool.rng), n)


def gradient_distances(pool: harness.Pool) -> SquaredDistances:
    """A gradient is error ⊗ feature, and is held as those two factors."""
    factors = _errors(pool), pool.features()
    return SquaredDistances(*(on_device(factor, pool.device) for factor in factors))


def _errors(pool: harness.Pool) -> np.ndarray:
    """What the model would get wrong if its own prediction were the label."""
    if pool.kind == "generation":
        return 1 - pool.confidence()[:, None]
    p = pool.probabilities()
    if pool.kind == "multilabel":
        return (p > 0.5) - p
    errors = -p
    errors[np.arange(len(p)), errors.argmin(axis=1)] += 1
    return errors
