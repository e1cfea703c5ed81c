"""1 − sentence BLEU-4, with add-one smoothing above unigrams, as the mean of both directions.

CrystalBLEU (Eghbali and Pradel, 2022) is the same with the commonest n-grams left out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

import harness

from ..kernels.ngrams import chain, count_ngrams
from ..kernels.ranking import among_highest
from ..kernels.threads import in_parallel, kernel, map_in_parallel
from ..kernels.tokens import Split, Tokens, tokenise
from .matches import FIELD_BITS, ORDERS, Index, Tile, build_index, build_tile, count_matches

_TILE = 640  # columns whose bit sets stay in the cache while the rows stream past
_PAIRS_A_THREAD = 50_000


class Facts(NamedTuple):
    """All of BLEU but the matches."""

    weight: np.ndarray  # by snippet: half, over the geometric mean of its n-gram totals
    length_rank: np.ndarray  # by snippet
    penalty: np.ndarray  # by two length ranks: the shorter one's brevity penalty
    identity: np.ndarray  # by snippet: shared by copies, which may have no indexed n-gram


class Bleu:
    def __init__(
        self, snippets: Sequence[str], context: harness.Context, max_tokens: int, ignored: int = 0
    ) -> None:
        tokens = tokenise(
            snippets, Split.SPACES if context.tokenised else Split.SYMBOLS, max_tokens
        )
        ngrams = map_in_parallel(lambda order: count_ngrams(tokens, order + 1)[0], range(ORDERS))
        if ignored:
            _forget_commonest(ngrams, ignored)
        self._index, self._facts = build_index(ngrams), _facts(tokens, ngrams)

    def __call__(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if len(rows) < len(columns):
            return self(columns, rows).T
        result = np.empty((len(rows), len(columns)), np.float32)
        rows, columns = np.array(rows, np.int64), np.array(columns, np.int64)
        grain = max(1, _PAIRS_A_THREAD // max(64, len(columns)))
        in_parallel(self._fill, len(rows), rows, columns, result, grain=grain)
        return result

    def _fill(
        self, start: int, stop: int, rows: np.ndarray, columns: np.ndarray, result: np.ndarray
    ) -> None:
        for first in range(0, len(columns), _TILE):
            some = columns[first : first + _TILE]
            tile = build_tile(self._index, some)
            _distances(
                self._index, tile, self._facts, rows[start:stop], some, result[start:stop], first
            )


def _forget_commonest(ngrams: list[csr_array], count: int) -> None:
    """Of equally common n-grams, the shorter goes first, and then the one seen first."""
    frequencies = [np.bincount(c.indices, c.data, minlength=c.shape[1]) for c in ngrams]
    kept = np.ones(sum(map(len, frequencies)), np.int16)
    kept[among_highest(np.concatenate(frequencies), count)] = 0
    by_order = np.split(kept, np.cumsum([len(some) for some in frequencies[:-1]]))
    for counts, its_kept in zip(ngrams, by_order, strict=True):
        counts.data *= its_kept[counts.indices]


def _facts(tokens: Tokens, ngrams: list[csr_array]) -> Facts:
    totals = np.array([counts.sum(axis=1) + (order > 0) for order, counts in enumerate(ngrams)])
    lengths, length_rank = np.unique(tokens.lengths, return_inverse=True)
    ratios = lengths[None, :] / np.maximum(lengths, 1)[:, None]
    return Facts(
        (0.5 / np.maximum(totals, 1).prod(axis=0) ** (1 / ORDERS)).astype(np.float32),
        length_rank.astype(np.uint32),
        np.exp(1 - np.maximum(1, np.maximum(ratios, ratios.T))).astype(np.float32),
        _hash_texts(tokens.hashes, tokens.starts),
    )


@kernel
def _hash_texts(hashes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    names = np.zeros(len(starts) - 1, np.uint64)
    for text in range(len(names)):
        for token in hashes[starts[text] : starts[text + 1]]:
            names[text] = chain(names[text], token)
    return names


@kernel
def _distances(
    index: Index,
    tile: Tile,
    facts: Facts,
    rows: np.ndarray,
    columns: np.ndarray,
    result: np.ndarray,
    first: int,
) -> None:
    ranks, weights = facts.length_rank[columns], facts.weight[columns]
    identities = facts.identity[columns]
    matches, penalties = np.empty(len(columns), np.int64), np.empty(len(columns), np.float32)
    scratch = np.empty(1 << FIELD_BITS, np.uint32)
    for at, row in enumerate(rows):
        count_matches(index, tile, row, matches, scratch)
        rank, weight, identity = facts.length_rank[row], facts.weight[row], facts.identity[row]
        own_penalties, out = facts.penalty[rank], result[at, first:]
        for column in range(len(columns)):
            penalties[column] = own_penalties[ranks[column]]
        for column in range(len(columns)):
            product = np.float32(1)
            for order in range(ORDERS):
                matched = np.int32(matches[column] >> (FIELD_BITS * order) & 0xFFFF)
                product *= np.float32(matched + (order > 0))
            other, shorter = weights[column], rank < ranks[column]
            penalised, whole = (weight if shorter else other), (other if shorter else weight)
            scale = penalised * penalties[column] + whole
            distance = np.float32(1) - np.sqrt(np.sqrt(product)) * scale
            # A full match comes out at rounding error; the closest others are above 1e-5.
            same = (distance < np.float32(1e-6)) | (identities[column] == identity)
            out[column] = np.float32(0) if same else distance
