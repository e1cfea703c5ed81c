"""Passes over any distance, a block at a time."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]  # as `Pool.distances`

BLOCK, _WIDEST = 1 << 22, 2048  # distances in a block, and its columns


def spans(count: int, most: int) -> Iterator[slice]:
    return (slice(start, min(start + most, count)) for start in range(0, count, most))


def blocks(
    measure: Measure, rows: np.ndarray, columns: np.ndarray
) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """Each block with its place in the whole matrix, row by row."""
    for down in spans(len(rows), BLOCK // int(np.clip(len(columns), 256, _WIDEST))):
        for across in spans(len(columns), _WIDEST):
            yield down, across, measure(rows[down], columns[across])


def nearest(
    measure: Measure, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the place in `columns` of the nearest, and its distance."""
    places, least = np.zeros(len(rows), np.int64), np.full(len(rows), np.inf, np.float32)
    for down, across, block in blocks(measure, rows, columns):
        best = block.argmin(axis=1)
        distances = block[np.arange(len(block)), best]
        places[down] = np.where(distances < least[down], best + across.start, places[down])
        least[down] = np.minimum(least[down], distances)
    return places, least


def means(measure: Measure, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row's mean distance to `columns`, or 0 where there are none."""
    totals = np.zeros(len(rows))
    for down, _, block in blocks(measure, rows, columns):
        totals[down] += block.sum(axis=1)
    return totals / max(1, len(columns))


def entries_under(
    measure: Measure, rows: np.ndarray, columns: np.ndarray, limits: np.ndarray
) -> csr_array:
    """The distances under their column's limit. A distance of 0 is kept as an entry."""
    strips, pieces = [], []
    for _, across, block in blocks(measure, rows, columns):
        down, along = np.divmod(np.flatnonzero(block < limits[across]), block.shape[1])
        starts = np.searchsorted(down, np.arange(len(block) + 1)).astype(np.int32)
        pieces.append(csr_array((block[down, along], along.astype(np.int32), starts), block.shape))
        if across.stop == len(columns):
            strips.append(hstack(pieces, format="csr"))
            pieces = []
    return vstack(strips, format="csr")
