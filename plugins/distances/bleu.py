"""1 − sentence BLEU-4, with add-one smoothing above unigrams, as the mean of both directions."""

from collections.abc import Sequence

import numpy as np

import harness

from ..kernels.threads import in_parallel, kernel
from ..kernels.tokens import Split, tokenise
from .matches import FIELD_BITS, ORDERS, Index, Tile, build_index, build_tile, count_matches

_TILE = 640  # columns whose bit sets stay in the cache while the rows stream past
_PAIRS_A_THREAD = 50_000


class Bleu:
    def __init__(self, snippets: Sequence[str], context: harness.Context, max_tokens: int) -> None:
        tokens = tokenise(
            snippets, Split.SPACES if context.tokenised else Split.SYMBOLS, max_tokens
        )
        self._index = build_index(tokens)
        lengths, self._length_rank = np.unique(tokens.lengths, return_inverse=True)
        self._scale = _scale(lengths)
        # N-grams of one snippet alone are not indexed, so it is told apart from itself by this.
        self._identity = np.where(tokens.lengths > 0, np.arange(len(snippets)), -1)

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
        facts = self._length_rank, self._scale, self._identity
        for first in range(0, len(columns), _TILE):
            some = columns[first : first + _TILE]
            tile = build_tile(self._index, some)
            _distances(self._index, tile, rows[start:stop], some, *facts, result[start:stop], first)


def _scale(lengths: np.ndarray) -> np.ndarray:
    """All of BLEU that depends only on two lengths: brevity penalty over n-gram totals."""
    candidate, reference = np.maximum(lengths, 1)[:, None], lengths[None, :]
    totals = np.prod([np.maximum(candidate - order, 0) + (order > 0) for order in range(ORDERS)], 0)
    one_way = np.exp(np.minimum(0, 1 - reference / candidate)) / totals ** (1 / ORDERS)
    return ((one_way + one_way.T) / 2).astype(np.float32)


@kernel
def _distances(
    index: Index,
    tile: Tile,
    rows: np.ndarray,
    columns: np.ndarray,
    length_rank: np.ndarray,
    scale: np.ndarray,
    identity: np.ndarray,
    result: np.ndarray,
    first: int,
) -> None:
    ranks, identities = length_rank[columns].astype(np.uint32), identity[columns]
    matches, scales = np.empty(len(columns), np.int64), np.empty(len(columns), np.float32)
    scratch = np.empty(1 << FIELD_BITS, np.uint32)
    for at, row in enumerate(rows):
        count_matches(index, tile, row, matches, scratch)
        own_scale, own, out = scale[length_rank[row]], identity[row], result[at, first:]
        for column in range(len(columns)):
            scales[column] = own_scale[ranks[column]]
        for column in range(len(columns)):
            product = np.float32(1)
            for order in range(ORDERS):
                matched = np.int32(matches[column] >> (FIELD_BITS * order) & 0xFFFF)
                product *= np.float32(matched + (order > 0))
            distance = np.float32(1) - np.sqrt(np.sqrt(product)) * scales[column]
            # Copies come out at rounding error; the closest others are above 1e-5.
            same = (distance < np.float32(1e-6)) | (identities[column] == own)
            out[column] = np.float32(0) if same else distance
