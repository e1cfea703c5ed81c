"""Distances between feature vectors, as matrix products on the run's device."""

import warnings
from collections.abc import Callable

import numpy as np
import torch

import harness

Block = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Shares of a vector's squared norm. Under the first, float32 has lost too many digits to
# cancellation; under the second, what float64 leaves is rounding.
_TOO_CLOSE, _SAME = 1e-3, 1e-13


def euclidean(vectors: np.ndarray, context: harness.Context) -> Block:
    squared = _SquaredDistances(_tensor(vectors, context))
    return lambda rows, columns: squared(rows, columns).sqrt_().cpu().numpy()


def cosine(vectors: np.ndarray, context: harness.Context) -> Block:
    points = _tensor(vectors, context)
    norms = torch.linalg.vector_norm(points, dim=1, keepdim=True)
    # Zero vectors get a direction of their own: 0 from each other, and 1 from the rest.
    units = torch.cat([points / norms.where(norms > 0, 1), norms == 0], dim=1)
    squared = _SquaredDistances(units)
    return lambda rows, columns: squared(rows, columns).mul_(0.5).cpu().numpy()


def _tensor(vectors: np.ndarray, context: harness.Context) -> torch.Tensor:
    with warnings.catch_warnings(action="ignore"):  # that the array is read-only; it is only read
        return torch.as_tensor(vectors, dtype=torch.float32, device=context.device)


def _squared_norms(points: torch.Tensor) -> torch.Tensor:
    return torch.linalg.vector_norm(points, dim=1).square_()


class _SquaredDistances:
    def __init__(self, points: torch.Tensor) -> None:
        self._points = points
        self._norms = _squared_norms(points)

    def __call__(self, rows: np.ndarray, columns: np.ndarray) -> torch.Tensor:
        left, left_norms = self._gather(rows)
        right, right_norms = self._gather(columns)
        squared = (left_norms[:, None] + right_norms).addmm_(left, right.T, alpha=-2)
        close = torch.nonzero(squared.amin(dim=1) <= _TOO_CLOSE * left_norms)[:, 0]
        if len(close):
            left, right = left[close].double(), right.double()
            scale = _squared_norms(left)[:, None]
            precise = (scale + _squared_norms(right)).addmm_(left, right.T, alpha=-2)
            squared[close] = precise.masked_fill_(precise <= _SAME * scale, 0).float()
        return squared

    def _gather(self, rows: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        index = torch.tensor(rows, device=self._points.device)
        return self._points.index_select(0, index), self._norms[index]
