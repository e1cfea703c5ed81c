"""The member of each cluster that is closest to the others, by some score."""

from collections.abc import Callable

import numpy as np

from .blocks import BLOCK, Measure, spans
from .ranking import lowest, sample

Score = Callable[[np.ndarray], np.ndarray]  # of each row in a block of one cluster's distances

_TOGETHER = 96  # points of small clusters that share one block


def most_central(
    measure: Measure,
    members: np.ndarray,
    starts: np.ndarray,
    score: Score,
    exact: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each cluster's member of lowest score. Cluster `c` is `members[starts[c]:starts[c + 1]]`.

    Past `exact` members, a sample of half that many draws up a shortlist of a quarter.
    """

    def scores(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        pieces = spans(len(rows), max(1, BLOCK // len(columns)))
        return np.concatenate([score(measure(rows[piece], columns)) for piece in pieces])

    best: list[int] = []
    while (first := len(best)) < len(starts) - 1:
        last = max(first + 1, int(starts.searchsorted(starts[first] + _TOGETHER, "right")) - 1)
        some, bounds = (
            members[starts[first] : starts[last]],
            starts[first : last + 1] - starts[first],
        )
        if len(some) > exact:
            rough = scores(some, some[sample(len(some), exact // 2, rng)])
            shortlist = some[lowest(rough, exact // 4)]
            best.append(shortlist[scores(shortlist, some).argmin()])
        else:
            block = measure(some, some)
            clusters = map(slice, bounds[:-1], bounds[1:])
            best += [some[own][score(block[own, own]).argmin()] for own in clusters]
    return np.array(best, np.int64)
