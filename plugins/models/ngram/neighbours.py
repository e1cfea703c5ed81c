"""The most similar labelled examples, kept up to date as labels arrive."""

import numpy as np
from scipy.sparse import csr_array

from ...kernels.threads import in_parallel, kernel
from .sparse import parts


class Neighbours:
    """For each query, its nearest labelled examples by cosine, best first; earlier labels win ties.

    A query is compared only with the labels that are new to it, which gives the same lists as
    comparing it with all.
    """

    def __init__(self, queries: csr_array, count: int) -> None:
        self._queries = queries
        self._nearest = np.zeros((queries.shape[0], count), np.int64)
        self._similarity = np.full((queries.shape[0], count), -1, np.float32)
        self._seen = np.zeros(queries.shape[0], np.int64)

    def among(self, labelled: csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Places in `labelled`, which only ever grows, and their similarities to queries `rows`."""
        total, lists = labelled.shape[0], (self._nearest, self._similarity)
        for seen in np.unique(self._seen[rows]).tolist():
            if seen < total:
                due = np.unique(rows[self._seen[rows] == seen])
                by_term = parts(labelled[seen:].T.tocsr())
                arguments = due, parts(self._queries), by_term, seen, total, *lists
                in_parallel(_merge, len(due), *arguments, grain=128)
                self._seen[due] = total
        return self._nearest[rows, :total], self._similarity[rows, :total]


@kernel
def _merge(
    start: int,
    stop: int,
    rows: np.ndarray,
    queries: tuple[np.ndarray, np.ndarray, np.ndarray],
    by_term: tuple[np.ndarray, np.ndarray, np.ndarray],
    seen: int,
    total: int,
    nearest: np.ndarray,
    similarity: np.ndarray,
) -> None:
    values, terms, starts = queries
    their_values, holders, their_starts = by_term
    products = np.empty(total - seen, np.float32)
    for row in rows[start:stop]:
        products[:] = 0
        for at in range(starts[row], starts[row + 1]):
            for entry in range(their_starts[terms[at]], their_starts[terms[at] + 1]):
                products[holders[entry]] += values[at] * their_values[entry]
        best, places = similarity[row], nearest[row]
        for new, product in enumerate(products):
            rank = len(best)
            while rank and product > best[rank - 1]:
                rank -= 1
                if rank + 1 < len(best):
                    best[rank + 1], places[rank + 1] = best[rank], places[rank]
                best[rank], places[rank] = product, seen + new
