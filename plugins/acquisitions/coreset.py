"""Core-set selection by robust k-center (Sener and Savarese, 2018, Algorithm 2)."""

import numpy as np

import harness

from ..kernels.farthest import Cover
from ..kernels.set_cover import Reach, cover_exactly, cover_greedily, measure_reach

_EXACT_POOL = 256  # the largest pool that is solved to optimality
_HALVINGS = 9  # on larger pools


def select(pool: harness.Pool, n: int, outliers: float = 0.0) -> np.ndarray:
    """Bisect for a radius under `kcenter`'s that `n` centres cover. Spares go farthest-first."""
    allowance = min(int(outliers * len(pool)), len(pool) - 1)
    labelled = Cover(pool)
    labelled.farthest(n)  # measured once here, for both the greedy picks and the search
    greedy = labelled.copy().extend(n)
    radius = greedy.radius(allowance)
    if radius == 0:
        return greedy.picks

    # Lowering the radius uncovers more points. The search follows it only as far as these reach.
    exact = len(pool) <= _EXACT_POOL
    count = len(pool) if exact else int(1.5 * len(labelled.beyond(radius))) + 2 * n
    points, gaps = labelled.farthest(count)
    lowest = 0.0 if len(points) == len(pool) else float(gaps.min())
    if pool.distance_is_metric and not allowance:
        lowest = max(lowest, 0.4999 * radius)  # greedy is within a factor of two, less rounding
    points, gaps = points[gaps > lowest], gaps[gaps > lowest]
    if not len(points):  # all are equally far, and too many to cover
        return greedy.picks

    reach = measure_reach(pool, points, gaps, radius, _likely_centres(pool, greedy.picks, points))
    centres = _bisect(reach, lowest, radius, n, allowance, exact)
    if centres is None:
        return greedy.picks
    labelled.add(centres)
    return labelled.extend(n).picks


def _likely_centres(pool: harness.Pool, greedy: np.ndarray, points: np.ndarray) -> np.ndarray:
    """All candidates, in the order that they are worth trying. The pool's order is random."""
    priority = np.full(len(pool), 2)
    priority[points], priority[greedy] = 1, 0
    return np.argsort(priority, kind="stable")


def _bisect(
    reach: Reach, lowest: float, highest: float, n: int, allowance: int, exact: bool
) -> np.ndarray | None:
    """The centres of the smallest radius that was covered, or None for none under `highest`."""
    radii = np.concatenate([reach.by_point.data, reach.gaps, [np.float32(lowest)]])
    radii = np.unique(radii[(radii >= np.float32(lowest)) & (radii < highest)])
    best, low, high = None, 0, len(radii)
    for _ in range(len(radii).bit_length() if exact else _HALVINGS):
        if low == high:
            break
        middle = (low + high) // 2
        centres = cover_greedily(reach, radii[middle], n, allowance)
        if centres is None and exact:
            centres = cover_exactly(reach, radii[middle], n, allowance)
        if centres is None:
            low = middle + 1
        else:
            best, high = centres, middle
    return best
