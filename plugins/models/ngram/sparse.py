"""Sparse matrices: their product with a dense one, and their form in the cache."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.sparse import csr_array

import harness

from ...kernels.threads import in_parallel, kernel

EMBEDDING_WIDTH = 256


def pack(matrix: csr_array) -> dict[str, np.ndarray]:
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


def times(matrix: csr_array, dense: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """`matrix[rows] @ dense`. Each row is summed on its own, so no batch changes it."""
    rows = np.arange(matrix.shape[0]) if rows is None else np.array(rows, np.int64)
    harness.require_memory(
        4 * len(rows) * dense.shape[1], f"The model's outputs for {len(rows):,} rows"
    )
    result = np.zeros((len(rows), dense.shape[1]), np.float32)
    in_parallel(_times, len(rows), *parts(matrix), dense, rows, result, grain=256)
    return result


def projection(width: int) -> np.ndarray:
    """A fixed random map from `width` to `EMBEDDING_WIDTH` values, which roughly keeps distances."""
    signs = np.random.default_rng(0).integers(2, size=(width, EMBEDDING_WIDTH), dtype=np.int8)
    return (2 * signs - 1) * np.float32(EMBEDDING_WIDTH**-0.5)


@kernel
def add_row(values: np.ndarray, columns: np.ndarray, dense: np.ndarray, total: np.ndarray) -> None:
    """`total += values @ dense[columns]`, four terms a pass to spare loads and stores."""
    whole = len(values) - len(values) % 4
    for at in range(0, whole, 4):
        a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
        w, x, y, z = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
        for k in range(len(total)):
            total[k] = (
                total[k] + a * dense[w, k] + b * dense[x, k] + c * dense[y, k] + d * dense[z, k]
            )
    for at in range(whole, len(values)):
        for k in range(len(total)):
            total[k] += values[at] * dense[columns[at], k]


@kernel
def _times(
    start: int,
    stop: int,
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    dense: np.ndarray,
    rows: np.ndarray,
    result: np.ndarray,
) -> None:
    for at in range(start, stop):
        first, last = starts[rows[at]], starts[rows[at] + 1]
        add_row(values[first:last], columns[first:last], dense, result[at])


@kernel
def _normalise(values: np.ndarray, starts: np.ndarray) -> None:
    for row in range(len(starts) - 1):
        squares = 0.0
        for at in range(starts[row], starts[row + 1]):
            squares += values[at] * values[at]
        for at in range(starts[row], starts[row + 1]):
            values[at] /= np.sqrt(squares)
