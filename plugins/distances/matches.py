"""Clipped n-gram matches between snippets.

min(a, b) = Σₖ [a ≥ k][b ≥ k], so once the k-th occurrence of an n-gram is a term of its own,
a clipped count is the size of an intersection. Frequent terms are intersected as bit sets, and
rare ones through an inverted index. The four orders' counts share one 64-bit word.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic
from scipy.sparse import csr_array

from ..kernels.threads import kernel, map_in_parallel

ORDERS, FIELD_BITS = 4, 16
# A term in a share p of the snippets costs p² index visits a pair, or one bit.
_FREQUENT = 0.025
_GROUP = 4  # words of bits that are counted in one pass


class Index(NamedTuple):
    bits: np.ndarray  # snippets × words
    shifts: np.ndarray  # by group of words: its order's place in the packed count
    rare: np.ndarray  # the rare terms of each order and snippet, between its `starts`
    starts: np.ndarray  # orders × (snippets + 1)
    terms: int


class Tile(NamedTuple):
    """Some snippets, turned over so that one row can be matched against all of them."""

    bits: np.ndarray  # words × snippets
    lists: np.ndarray  # by rare term: its list of holders; list 0 is empty
    starts: np.ndarray
    holders: np.ndarray


def build_index(ngrams: Sequence[csr_array]) -> Index:
    """From each order's counts, snippets × n-grams."""

    def terms_of(counts: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
        return _terms(counts.data, counts.indices, counts.indptr, counts.shape[1])

    bits, rare, starts, terms = zip(*map_in_parallel(terms_of, ngrams), strict=True)
    first_terms, first_entries = np.cumsum([0, *terms]), np.cumsum([0, *map(len, rare)])
    return Index(
        np.hstack(bits),
        np.repeat(FIELD_BITS * np.arange(ORDERS), [words.shape[1] // _GROUP for words in bits]),
        np.hstack([rare[order] + np.uint32(first_terms[order]) for order in range(ORDERS)]),
        np.array(starts) + first_entries[:-1, None],
        int(first_terms[-1]),
    )


@kernel
def _terms(
    counts: np.ndarray, ngrams: np.ndarray, rows: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """One order's bit sets and rare terms. A term that one snippet holds alone is dropped."""
    snippets = len(rows) - 1
    first_term = np.zeros(width + 1, np.int64)
    for entry, ngram in enumerate(ngrams):
        first_term[ngram + 1] = max(first_term[ngram + 1], counts[entry])
    for ngram in range(width):
        first_term[ngram + 1] += first_term[ngram]
    holders = np.zeros(first_term[width], np.int32)
    for entry, ngram in enumerate(ngrams):
        for term in range(first_term[ngram], first_term[ngram] + counts[entry]):
            holders[term] += 1

    place = np.zeros(len(holders), np.int32)  # −(bit + 1), rare term + 1, or 0 to drop it
    frequent = rare_terms = rare_entries = 0
    for term, held in enumerate(holders):
        if held > max(1, _FREQUENT * snippets):
            frequent += 1
            place[term] = -frequent
        elif held > 1:
            rare_terms += 1
            rare_entries += held
            place[term] = rare_terms

    bits = np.zeros((snippets, -(-frequent // (64 * _GROUP)) * _GROUP), np.int64)
    rare, starts, filled = np.empty(rare_entries, np.uint32), np.zeros(snippets + 1, np.int64), 0
    for snippet in range(snippets):
        for entry in range(rows[snippet], rows[snippet + 1]):
            for term in range(first_term[ngrams[entry]], first_term[ngrams[entry]] + counts[entry]):
                if place[term] < 0:
                    bit = -place[term] - 1
                    bits[snippet, bit >> 6] |= 1 << (bit & 63)
                elif place[term] > 0:
                    rare[filled] = place[term] - 1
                    filled += 1
        starts[snippet + 1] = filled
    return bits, rare, starts, rare_terms


@kernel
def _rare_terms(index: Index, order: int, snippet: int) -> np.ndarray:
    return index.rare[index.starts[order, snippet] : index.starts[order, snippet + 1]]


@kernel
def build_tile(index: Index, snippets: np.ndarray) -> Tile:
    bits, entries = np.empty((index.bits.shape[1], len(snippets)), np.int64), 0
    for at, snippet in enumerate(snippets):
        for word in range(len(bits)):
            bits[word, at] = index.bits[snippet, word]
        for order in range(ORDERS):
            entries += len(_rare_terms(index, order, snippet))

    lists, starts, count = np.zeros(index.terms, np.uint32), np.zeros(entries + 3, np.uint32), 0
    for snippet in snippets:
        for order in range(ORDERS):
            for term in _rare_terms(index, order, snippet):
                if not lists[term]:
                    count += 1
                    lists[term] = count
                starts[lists[term]] += 1
    for at in range(count + 1):
        starts[at + 1] += starts[at]
    # Filling each list from its end leaves `starts` at the beginnings.
    holders = np.empty(entries, np.uint16)
    for at, snippet in enumerate(snippets):
        for order in range(ORDERS):
            for term in _rare_terms(index, order, snippet):
                starts[lists[term]] -= 1
                holders[starts[lists[term]]] = at
    return Tile(bits, lists, starts, holders)


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(_typing: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, values: builder.ctpop(values[0])


@kernel
def count_matches(
    index: Index, tile: Tile, snippet: int, matches: np.ndarray, lists: np.ndarray
) -> None:
    """Fill `matches` with the packed counts of `snippet` against each snippet of the tile.

    `lists` is scratch space, with an entry for each token of the longest snippet.
    """
    matches[:] = 0
    own = index.bits[snippet]
    for group, shift in enumerate(index.shifts):
        word = group * _GROUP
        a, b, c, d = own[word], own[word + 1], own[word + 2], own[word + 3]
        if a | b | c | d:
            w, x, y, z = (
                tile.bits[word],
                tile.bits[word + 1],
                tile.bits[word + 2],
                tile.bits[word + 3],
            )
            for at in range(len(matches)):
                shared = _popcount(a & w[at]) + _popcount(b & x[at])
                shared += _popcount(c & y[at]) + _popcount(d & z[at])
                matches[at] += shared << shift
    for order in range(ORDERS):
        # Look-ups first, with no branch, so that their cache misses overlap.
        found = 0
        for term in _rare_terms(index, order, snippet):
            lists[found] = tile.lists[term]
            found += lists[found] != 0
        one = 1 << (FIELD_BITS * order)
        for held_by in lists[:found]:
            for entry in range(tile.starts[held_by], tile.starts[held_by + 1]):
                matches[tile.holders[entry]] += one
