"""Squared Euclidean distances as matrix products, right even between near copies."""

from functools import reduce

import numpy as np
import torch

from .tensors import on_device, products, to_numpy

# Shares of a vector's squared norm. Under the first, float32 has lost too many digits to
# cancellation; under the second, what float64 leaves is rounding.
_TOO_CLOSE, _SAME = 1e-3, 1e-13
_PAIR_COST = 64  # a pair on its own takes about as long as this many entries of a product

Factors = list[torch.Tensor]


class SquaredDistances:
    """Between points that are the outer product of their rows in `factors`.

    The product is never formed, since ⟨a ⊗ b, c ⊗ d⟩ = ⟨a, c⟩⟨b, d⟩. One factor is plain vectors.
    """

    def __init__(self, *factors: torch.Tensor) -> None:
        self._factors = list(factors)
        self.norms = _squared_norms(self._factors)

    def __call__(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return to_numpy(self.tensor(rows, columns))

    def tensor(self, rows: np.ndarray, columns: np.ndarray) -> torch.Tensor:
        (left, left_norms), (right, right_norms) = self._gather(rows), self._gather(columns)
        squared = _between(left, left_norms, right, right_norms)
        limits = _TOO_CLOSE * left_norms
        doubtful = torch.nonzero(squared.amin(dim=1) <= limits)[:, 0]
        if not len(doubtful):
            return squared
        close = np.flatnonzero(to_numpy(squared[doubtful] <= limits[doubtful, None]))
        if _PAIR_COST * len(close) < len(doubtful) * len(columns):
            row, column = on_device(np.array(np.divmod(close, len(columns))), squared.device)
            row = doubtful[row]
            left, right = [f[row].double() for f in left], [f[column].double() for f in right]
            inner = reduce(torch.mul, map(torch.linalg.vecdot, left, right))
            scale = _squared_norms(left)
            squared[row, column] = _rounded(scale + _squared_norms(right) - 2 * inner, scale)
        else:
            left, right = [f[doubtful].double() for f in left], [f.double() for f in right]
            scale = _squared_norms(left)
            precise = _between(left, scale, right, _squared_norms(right))
            squared[doubtful] = _rounded(precise, scale[:, None])
        return squared

    def _gather(self, rows: np.ndarray) -> tuple[Factors, torch.Tensor]:
        index = on_device(np.ascontiguousarray(rows), self.norms.device)
        return [factor.index_select(0, index) for factor in self._factors], self.norms[index]


def _squared_norms(factors: Factors) -> torch.Tensor:
    return reduce(torch.mul, (torch.linalg.vector_norm(f, dim=1) for f in factors)).square_()


def _between(
    left: Factors, left_norms: torch.Tensor, right: Factors, right_norms: torch.Tensor
) -> torch.Tensor:
    inner = reduce(torch.Tensor.mul_, map(products, left, right))
    return torch.add(right_norms, inner, alpha=-2, out=inner).add_(left_norms[:, None])


def _rounded(squared: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    return squared.masked_fill_(squared <= _SAME * scale, 0).float()
