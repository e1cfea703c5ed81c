"""Farthest-first traversal that measures only the distances that can change a pick."""

from __future__ import annotations

import copy

import numpy as np

import harness

from .ranking import among_highest

_SHORTLIST = (64, 768)  # the fewest and the most candidates that are compared among themselves
_LEADERS = 12  # one candidate in this many is refreshed at a time
_STEP = (32, 512)  # the fewest and the most centres that are measured in one block


class Cover:
    """Each candidate's distance to its nearest centre. The labelled examples are centres too.

    A candidate has been measured against only the first `seen` centres, so its `bound` is at
    least its true distance. While that bound is below the distances of interest, it need not be
    refreshed. This holds for any distance, metric or not.
    """

    def __init__(self, pool: harness.Pool) -> None:
        self._pool = pool
        self._fixed = len(pool.labelled)
        self.picks = np.empty(0, np.int64)
        self._bound = np.full(len(pool), np.inf, np.float32)  # -1 once picked
        self._seen = np.zeros(len(pool), np.int64)

    def copy(self) -> Cover:
        twin = copy.copy(self)
        twin._bound, twin._seen = self._bound.copy(), self._seen.copy()
        return twin

    def add(self, positions: np.ndarray) -> None:
        self.picks = np.concatenate([self.picks, positions])
        self._bound[positions] = -1

    def radius(self, outliers: int = 0) -> float:
        """The largest distance from a candidate to its nearest centre, `outliers` of them aside."""
        return max(0.0, float(self.farthest(outliers + 1)[1].min()))

    def beyond(self, radius: float) -> np.ndarray:
        """The candidates that no centre covers at `radius`."""
        self._refresh(np.flatnonzero(self._bound > radius), radius)
        return np.flatnonzero(self._bound > radius)

    def farthest(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The `count` farthest candidates, in order of position, and their distances."""
        bound = self._bound
        leaders = min(len(bound), max(2 * count, len(bound) // _LEADERS))
        while self._stale(top := among_highest(bound, count)).size:
            # Measure the leaders until they fall behind, or behind `count` exact distances.
            floor = np.partition(bound, -leaders)[-leaders]
            exact = bound[self._seen == self._fixed + len(self.picks)]
            if len(exact) >= count:
                floor = max(floor, np.partition(exact, -count)[-count])
            self._refresh(np.flatnonzero(bound >= floor), floor)
        return top, bound[top]

    def extend(self, total: int) -> Cover:
        """Add the farthest candidate, again and again, until there are `total` picks."""
        size = _SHORTLIST[0]
        while wanted := total - len(self.picks):
            picked = self._pick_among(*self.farthest(size), wanted)
            size = int(np.clip(3 * picked, *_SHORTLIST))
        return self

    def _pick_among(self, shortlist: np.ndarray, distances: np.ndarray, wanted: int) -> int:
        """Pick from `shortlist` for as long as no other candidate could be farther."""
        self._bound[shortlist] = -1
        rival = int(self._bound.argmax())
        to_beat = (self._bound[rival], -rival)
        between = self._pool.distances(shortlist, shortlist)
        picks: list[int] = []
        while len(picks) < wanted:
            best = int(distances.argmax())
            if distances[best] < 0 or (distances[best], -shortlist[best]) < to_beat:
                break
            picks.append(shortlist[best])
            np.minimum(distances, between[best], out=distances)
            distances[best] = -1
        self._bound[shortlist] = distances
        self.add(np.array(picks))
        self._seen[shortlist] = self._fixed + len(self.picks)
        return len(picks)

    def _stale(self, rows: np.ndarray) -> np.ndarray:
        # A distance of 0 cannot fall any further.
        return rows[(self._seen[rows] < self._fixed + len(self.picks)) & (self._bound[rows] > 0)]

    def _refresh(self, rows: np.ndarray, floor: float) -> None:
        """Measure `rows` against more centres, until each is exact or known to be below `floor`."""
        while (rows := self._stale(rows[self._bound[rows] >= floor])).size:
            seen = self._seen[rows]
            start = int(seen.min())
            stop = start + int(np.clip(start, *_STEP))
            stop = int(seen.min(where=seen >= start + _STEP[0], initial=stop))
            self._measure(rows[seen < stop], start, stop)

    def _measure(self, rows: np.ndarray, start: int, stop: int) -> None:
        pool, fixed = self._pool, self._fixed
        stop = min(stop, fixed + len(self.picks))
        centres = [
            (np.arange(start, min(stop, fixed)), pool.labelled),
            (self.picks[max(0, start - fixed) : max(0, stop - fixed)], pool),
        ]
        for columns, view in centres:
            if len(columns):
                for some, block in pool.distance_blocks(rows, columns, to=view):
                    self._bound[some] = np.minimum(self._bound[some], block.min(axis=1))
        self._seen[rows] = stop
