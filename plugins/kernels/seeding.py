"""k-means++ seeding (Arthur and Vassilvitskii, 2007), exact but with few passes over the points."""

import numpy as np

from .blocks import Measure, nearest

_PROPOSALS = 256
_LEAST_ACCEPTED = _PROPOSALS // 8


def kmeans_plus_plus(
    measure: Measure, size: int, first: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """`first`, then draws in proportion to the distance from the nearest earlier pick.

    Proposals come from weights that may be out of date, and so too large. Accepting each with
    the chance that its true weight has of the stale one gives just the true distribution.
    There are fewer than `count` picks if nothing but copies is left.
    """
    picks, everything = np.array([first]), np.arange(size)
    stale, seen = np.full(size, np.inf), 0
    while len(picks) < count:
        stale = np.minimum(stale, nearest(measure, everything, picks[seen:])[1])
        stale[picks], seen = 0, len(picks)
        cumulative = stale.cumsum()
        if not cumulative[-1]:
            break
        while len(picks) < count:
            proposed = cumulative.searchsorted(rng.random(_PROPOSALS) * cumulative[-1], "right")
            true = np.minimum(stale[proposed], nearest(measure, proposed, picks[seen:])[1])
            true[np.isin(proposed, picks)] = 0
            accepted = _accept(measure, proposed, true, rng.random(_PROPOSALS) * stale[proposed])
            picks = np.concatenate([picks, accepted])
            if len(accepted) < _LEAST_ACCEPTED:
                break
    return picks[:count]


def _accept(
    measure: Measure, proposed: np.ndarray, weights: np.ndarray, bars: np.ndarray
) -> np.ndarray:
    """The proposals whose weight, lowered by those accepted before them, is over their bar."""
    hopeful = weights > bars
    proposed, bars, accepted = proposed[hopeful], bars[hopeful], np.ones(hopeful.sum(), bool)
    if len(proposed):
        spared = (measure(proposed, proposed) > bars) & (proposed[:, None] != proposed)
        for at in range(len(proposed)):
            if accepted[at]:
                accepted[at + 1 :] &= spared[at, at + 1 :]
    return proposed[accepted]
