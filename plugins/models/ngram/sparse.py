"""Sparse matrices: their forms for the cache and for kernels."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.sparse import csr_array

import harness

from ...kernels.threads import kernel


def pack(matrix: csr_array) -> dict[str, np.ndarray]:
    if matrix.nnz >= 1 << 31:
        raise harness.HarnessError("the data has over two billion n-grams. Take a sample of it")
    # One index type, whatever scipy chose, so that each kernel is compiled once.
    return {
        "data": matrix.data.astype(np.float32, copy=False),
        "indices": matrix.indices.astype(np.int32, copy=False),
        "indptr": matrix.indptr.astype(np.int32, copy=False),
        "shape": np.array(matrix.shape),
    }


def unpack(arrays: Mapping[str, np.ndarray]) -> csr_array:
    parts = arrays["data"], arrays["indices"], arrays["indptr"]
    return csr_array(parts, shape=tuple(arrays["shape"]))


def cached_matrix(
    context: harness.Context, name: str, compute: Callable[[], csr_array]
) -> csr_array:
    return unpack(context.cached(name, lambda: pack(compute())))


def parts(matrix: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Values, columns and row starts, in the one set of types that the kernels are compiled for."""
    packed = pack(matrix)
    views = packed["data"].view(), packed["indices"].view(np.uint32), packed["indptr"].view()
    for view in views:
        view.flags.writeable = False
    return views


def normalise(matrix: csr_array) -> csr_array:
    """Scale each row to length 1, in place."""
    _normalise(matrix.data, matrix.indptr.astype(np.int64))
    return matrix


@kernel
def _normalise(values: np.ndarray, starts: np.ndarray) -> None:
    for row in range(len(starts) - 1):
        squares = 0.0
        for at in range(starts[row], starts[row + 1]):
            squares += values[at] * values[at]
        for at in range(starts[row], starts[row + 1]):
            values[at] /= np.sqrt(squares)
