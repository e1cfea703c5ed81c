"""One-against-the-rest linear SVMs with squared hinge loss, by dual coordinate descent.

The method is that of Hsieh et al. (2008). Here one visit to an example updates a whole panel of
classes, which turns its sparse dot products into vector arithmetic.
"""

import numpy as np
from scipy.sparse import csr_array

from ...kernels.threads import in_parallel, kernel
from .panels import WIDTH, Panels, gather, scatter
from .sparse import parts


def members_of(labels: np.ndarray, classes: int) -> np.ndarray:
    """Examples × classes, from class numbers or from a row of 0s and 1s an example."""
    return labels != 0 if labels.ndim == 2 else labels[:, None] == np.arange(classes)


class Svm:
    def __init__(self, features: csr_array, labels: np.ndarray, classes: int, c: float) -> None:
        members = np.ascontiguousarray(members_of(labels, classes))
        self._problem = (*parts(features), members, np.float32(0.5 / c))
        self.weights = Panels(features.shape[1], classes)  # features.T @ duals
        self.duals = Panels(len(labels), classes)

    def descend(self, visits: np.ndarray) -> None:
        """Go on from where it stands, visiting the examples in this order."""
        weights, duals = self.weights.data, self.duals.data
        in_parallel(_descend, len(weights), *self._problem, visits, weights, duals)


@kernel
def _descend(
    start: int,
    stop: int,
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    ridge: np.float32,
    visits: np.ndarray,
    weights: np.ndarray,
    duals: np.ndarray,
) -> None:
    curvature = np.full(len(members), ridge, np.float32)
    for example in range(len(members)):
        for value in values[starts[example] : starts[example + 1]]:
            curvature[example] += value * value
    scores, steps = np.empty(WIDTH, np.float32), np.zeros(WIDTH, np.float32)
    for number in range(start, stop):
        panel, first_class = weights[number], number * WIDTH
        steps[:] = 0
        for example in visits:
            first, last, dual = starts[example], starts[example + 1], duals[number, example]
            gather(values, columns, first, last, panel, scores)
            own, rate = members[example, first_class:], np.float32(1) / curvature[example]
            moved = False
            for k in range(min(WIDTH, len(own))):
                sign = np.float32(1 if own[k] else -1)
                free = dual[k] + (sign - scores[k] - ridge * dual[k]) * rate
                new = free if sign * free > 0 else np.float32(0)
                steps[k], dual[k] = new - dual[k], new
                moved |= steps[k] != 0
            if moved:
                scatter(values, columns, first, last, panel, steps)
