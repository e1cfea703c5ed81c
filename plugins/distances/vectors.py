"""Distances between feature vectors, as matrix products on the run's device."""

from collections.abc import Callable

import numpy as np

import harness

from ..kernels.squared import SquaredDistances
from ..kernels.tensors import on_device, to_numpy

Block = Callable[[np.ndarray, np.ndarray], np.ndarray]


def euclidean(vectors: np.ndarray, context: harness.Context) -> Block:
    squared = SquaredDistances(on_device(vectors, context.device))
    return lambda rows, columns: to_numpy(squared.tensor(rows, columns).sqrt_())


def cosine(vectors: np.ndarray, context: harness.Context) -> Block:
    squared = SquaredDistances(on_device(directions(vectors), context.device))
    return lambda rows, columns: to_numpy(squared.tensor(rows, columns).mul_(0.5))


def themselves(vectors: np.ndarray) -> np.ndarray:
    return vectors


def directions(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors. Zero ones get a direction of their own, at right angles to all others."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    units = vectors / np.where(norms > 0, norms, 1)
    return units if norms.all() else np.hstack([units, norms == 0])
