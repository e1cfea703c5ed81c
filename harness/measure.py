"""Turns a distance plugin into checked distances between examples."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from .context import Context
from .contracts import Distance, Value, resolve
from .errors import HarnessError
from .examples import Inputs
from .guard import blame

Block = Callable[[np.ndarray, np.ndarray], np.ndarray]
_MOST_TABULATED = 1 << 13  # snippets: a table of 256 MiB


def prepare(
    distance: Distance,
    items: np.ndarray | Sequence[str],
    context: Context,
    options: Mapping[str, Value],
) -> Block:
    with blame(distance):
        unchecked = resolve(distance.prepare)(items, context, **options)

    def block(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        with blame(distance):
            result = np.asarray(unchecked(rows, columns), dtype=np.float32)
            if result.shape != (len(rows), len(columns)):
                raise HarnessError(
                    f"it gave shape {result.shape} for {len(rows)} rows and {len(columns)} columns"
                )
            if not (result.min() >= 0 and result.max() < np.inf):
                raise HarnessError("it gave a distance that is negative or not finite")
        return result

    return block


def between_examples(between_snippets: Block, inputs: Inputs, paired: bool) -> Block:
    """The mean over input fields; for a pair, that of the closer alignment."""
    index, fields = inputs.index, range(len(inputs.fields))
    if len(fields) == 1:
        return lambda rows, columns: between_snippets(index[rows, 0], index[columns, 0])
    if 2 * len(inputs.snippets) < len(inputs) and len(inputs.snippets) <= _MOST_TABULATED:
        between_snippets = _tabulated(between_snippets, len(inputs.snippets))
    alignments = [fields, fields[::-1]] if paired else [fields]

    def block(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        # A snippet that is in many pairs is measured once.
        left, left_at = np.unique(index[rows], return_inverse=True)
        right, right_at = np.unique(index[columns], return_inverse=True)
        snippets = between_snippets(left, right)
        by_field = [snippets.take(right_at[:, field], axis=1) for field in fields]
        totals = [
            sum(by_field[other][left_at[:, own]] for own, other in enumerate(alignment))
            for alignment in alignments
        ]
        return np.minimum(totals[0], totals[-1]) / np.float32(len(fields))

    return block


def _tabulated(block: Block, count: int) -> Block:
    """Where many pairs share few snippets, measuring all of those once is the least work."""
    table, everything = np.empty((count, count), np.float32), np.arange(count)
    for some in np.array_split(everything, count // 512 + 1):
        table[some] = block(some, everything)

    def look_up(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if len(rows) > len(columns):
            return look_up(columns, rows).T
        return table[rows].take(columns, axis=1)

    return look_up
