"""Counts the n-grams of tokenised texts."""

import numpy as np
from scipy.sparse import csr_array

import harness

from .threads import kernel
from .tokens import Tokens

_BYTES_A_TOKEN = 18
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def count_ngrams(
    tokens: Tokens, order: int, vocabulary: np.ndarray | None = None
) -> tuple[csr_array, np.ndarray]:
    """A texts × n-grams matrix of counts, and the hash that names each column.

    With a `vocabulary` the columns are those, and other n-grams are left out.
    """
    harness.require_memory(_BYTES_A_TOKEN * len(tokens.hashes), "Counting n-grams")
    known = np.empty(0, np.uint64) if vocabulary is None else np.array(vocabulary)
    learn = vocabulary is None
    counts, columns, starts, names = _count(tokens.hashes, tokens.starts, order, known, learn)
    return csr_array((counts, columns, starts), shape=(len(starts) - 1, len(names))), names


@kernel
def chain(name: np.uint64, token: np.uint64) -> np.uint64:
    """The hash of a sequence with one more token."""
    return (name ^ (name >> np.uint64(29)) ^ token) * _GOLDEN


@kernel
def _slot(table: np.ndarray, names: np.ndarray, name: np.uint64) -> np.int64:
    """Where `name` is in an open-addressing table of columns, or the free slot for it."""
    mask = len(table) - 1
    slot = np.int64(name >> np.uint64(32)) & mask
    while table[slot] >= 0 and names[table[slot]] != name:
        slot = (slot + 1) & mask
    return slot


@kernel
def _table(names: np.ndarray, count: int, room: int) -> np.ndarray:
    size = 1024
    while size < 4 * room:
        size *= 2
    table = np.full(size, -1, np.int32)
    for column in range(count):
        table[_slot(table, names, names[column])] = column
    return table


@kernel
def _count(
    hashes: np.ndarray, starts: np.ndarray, order: int, known: np.ndarray, learn: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    # Sized for the worst case; pages that are never written cost no memory.
    counts, columns = np.empty(len(hashes), np.int16), np.empty(len(hashes), np.int32)
    names = np.empty(len(hashes), np.uint64) if learn else known
    last_entry = np.empty(len(names), np.int32)
    width, entries = len(known), 0
    last_entry[:width] = -1
    table = _table(names, width, width)
    rows = np.zeros(len(starts), np.int32)
    for text in range(len(starts) - 1):
        room = width + starts[text + 1] - starts[text]
        if 2 * room > len(table):
            table = _table(names, width, room)
        for at in range(starts[text], starts[text + 1] - order + 1):
            name = np.uint64(order)
            for token in range(at, at + order):
                name = chain(name, hashes[token])
            slot = _slot(table, names, name)
            column = table[slot]
            if column < 0:
                if not learn:
                    continue
                table[slot] = column = width
                names[column], last_entry[column] = name, -1
                width += 1
            if last_entry[column] >= rows[text]:
                counts[last_entry[column]] += 1
            else:
                columns[entries], counts[entries], last_entry[column] = column, 1, entries
                entries += 1
        rows[text + 1] = entries
    return counts[:entries], columns[:entries], rows, names[:width]
