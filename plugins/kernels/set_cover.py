"""Whether a few centres can cover some points at a given radius."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import csr_array, eye_array, hstack, vstack

import harness

from .blocks import entries_under, spans
from .threads import kernel

# Limits of work, not of time, so that no machine's speed changes a pick.
_MOST_MEASURED = 1 << 26
_MOST_KEPT = 1 << 23
_CENTRES_AT_ONCE = 512


class Reach(NamedTuple):
    """The distances between possible centres and points, where they are short enough to matter."""

    centres: np.ndarray  # positions in the pool
    gaps: np.ndarray  # by point: its distance to the labelled set
    by_centre: csr_array
    by_point: csr_array


def measure_reach(
    pool: harness.Pool, points: np.ndarray, gaps: np.ndarray, radius: float, centres: np.ndarray
) -> Reach:
    """Measures `centres`, from the first on, until a limit of work is met."""
    centres, useful = centres[: max(1, _MOST_MEASURED // len(points))], np.minimum(gaps, radius)
    strips: list[csr_array] = []
    for some in spans(len(centres), _CENTRES_AT_ONCE):
        strips.append(entries_under(pool.distances, centres[some], points, useful))
        if sum(strip.nnz for strip in strips) > _MOST_KEPT:
            break
    by_centre = vstack(strips, format="csr")
    return Reach(centres[: by_centre.shape[0]], gaps, by_centre, by_centre.T.tocsr())


def cover_exactly(reach: Reach, radius: float, most: int, allowance: int) -> np.ndarray | None:
    """At most `most` centres that leave at most `allowance` points uncovered, if there are any."""
    edges = reach.by_point
    within = csr_array(((edges.data <= radius) * 1.0, edges.indices, edges.indptr), edges.shape)
    covers = within[np.flatnonzero(reach.gaps > radius)]
    points, centres = covers.shape
    is_centre = np.arange(centres + points) < centres  # the other variables excuse a point
    constraints = [
        LinearConstraint(hstack([covers, eye_array(points)]), lb=1),
        LinearConstraint(np.array([is_centre, ~is_centre], float), ub=[most, allowance]),
    ]
    result = milp(
        np.zeros(len(is_centre)), integrality=is_centre, bounds=(0, 1), constraints=constraints
    )
    return reach.centres[result.x[:centres] > 0.5] if result.success else None


def cover_greedily(reach: Reach, radius: float, most: int, allowance: int) -> np.ndarray | None:
    """As `cover_exactly`, but it may miss a cover that exists."""
    needy = reach.gaps > radius
    by_point, by_centre = (
        _within(edges.data, edges.indices, edges.indptr, np.float32(radius))
        for edges in (reach.by_point, reach.by_centre)
    )
    hardest_first = np.argsort(np.diff(by_point[1]), kind="stable")
    chosen, covered_by = _choose(*by_point, *by_centre, hardest_first[needy[hardest_first]], needy)
    chosen = _thin(*by_centre, chosen, covered_by, needy, most)
    return (
        reach.centres[chosen] if np.count_nonzero(needy & (covered_by == 0)) <= allowance else None
    )


@kernel
def _within(
    distances: np.ndarray, columns: np.ndarray, starts: np.ndarray, radius: np.float32
) -> tuple[np.ndarray, np.ndarray]:
    kept, count = np.empty(len(columns) + 1, np.uint32), 0
    kept_starts = np.zeros(len(starts), np.int64)
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            kept[count] = columns[entry]
            count += distances[entry] <= radius
        kept_starts[row + 1] = count
    return kept, kept_starts


@kernel
def _choose(
    centres: np.ndarray,
    centre_starts: np.ndarray,
    points: np.ndarray,
    point_starts: np.ndarray,
    hardest_first: np.ndarray,
    needy: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For the uncovered point with the fewest choices, the centre that helps its like most."""
    gain, covered_by = np.zeros(len(point_starts) - 1), np.zeros(len(needy), np.int64)
    for point in hardest_first:
        choices = centres[centre_starts[point] : centre_starts[point + 1]]
        for centre in choices:
            gain[centre] += 1 / len(choices)
    chosen, count = np.empty(len(gain), np.int64), 0
    for hardest in hardest_first:
        if covered_by[hardest] or centre_starts[hardest] == centre_starts[hardest + 1]:
            continue
        best = centres[centre_starts[hardest]]
        for centre in centres[centre_starts[hardest] : centre_starts[hardest + 1]]:
            if gain[centre] > gain[best]:
                best = centre
        chosen[count] = best
        count += 1
        for point in points[point_starts[best] : point_starts[best + 1]]:
            if needy[point] and not covered_by[point]:
                choices = centres[centre_starts[point] : centre_starts[point + 1]]
                for centre in choices:
                    gain[centre] -= 1 / len(choices)
            covered_by[point] += 1
    return chosen[:count], covered_by


@kernel
def _thin(
    points: np.ndarray,
    point_starts: np.ndarray,
    chosen: np.ndarray,
    covered_by: np.ndarray,
    needy: np.ndarray,
    most: int,
) -> np.ndarray:
    """Drop every redundant centre, then those that uncover the least, until `most` are left."""
    kept, left, tolerated = np.ones(len(chosen), np.bool_), len(chosen), 0
    while tolerated == 0 or left > most:
        for at in range(len(chosen) - 1, -1, -1):
            if not kept[at] or (tolerated and left <= most):
                continue
            its_points = points[point_starts[chosen[at]] : point_starts[chosen[at] + 1]]
            lost = 0
            for point in its_points:
                lost += needy[point] and covered_by[point] == 1
            if lost <= tolerated:
                kept[at], left = False, left - 1
                for point in its_points:
                    covered_by[point] -= 1
        tolerated += 1 + tolerated // 2
    return chosen[kept]
