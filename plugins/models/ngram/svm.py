"""One-against-the-rest linear SVMs with squared hinge loss, by dual coordinate descent.

The method is that of Hsieh et al. (2008). Here one visit to an example updates all classes,
which turns its sparse dot products into vector arithmetic.
"""

import numpy as np
from scipy.sparse import csr_array

import harness

from ...kernels.threads import in_parallel, kernel
from .sparse import add_row, parts, times


class Svm:
    """Its weights are `features.T @ duals`."""

    def __init__(self, features: csr_array, labels: np.ndarray, classes: int, c: float) -> None:
        harness.require_memory(8 * classes * sum(features.shape), f"An SVM for {classes:,} classes")
        self._problem = (*parts(features), np.array(labels, np.int64), np.float32(0.5 / c))
        self._width = features.shape[1]
        self._weights: dict[int, np.ndarray] = {}  # a contiguous share for each thread
        self.duals = np.zeros((len(labels), classes), np.float32)

    def descend(self, visits: np.ndarray) -> None:
        """Go on from where it stands, visiting the examples in this order."""
        in_parallel(self._descend, self.duals.shape[1], visits)

    def scores(self, features: csr_array, rows: np.ndarray) -> np.ndarray:
        return np.hstack([times(features, w, rows) for _, w in sorted(self._weights.items())])

    def _descend(self, first: int, last: int, visits: np.ndarray) -> None:
        if first not in self._weights:
            self._weights[first] = np.zeros((self._width, last - first), np.float32)
        duals = self.duals[:, first:last].copy()
        _descend(*self._problem, visits, first, self._weights[first], duals)
        self.duals[:, first:last] = duals


@kernel
def _descend(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    labels: np.ndarray,
    ridge: np.float32,
    visits: np.ndarray,
    first_class: int,
    weights: np.ndarray,
    duals: np.ndarray,
) -> None:
    classes = weights.shape[1]
    scores, steps = np.empty(classes, np.float32), np.empty(classes, np.float32)
    moved = np.empty(classes, np.uint32)
    for example in visits:
        row = values[starts[example] : starts[example + 1]]
        held = columns[starts[example] : starts[example + 1]]
        scores[:] = 0
        add_row(row, held, weights, scores)
        curvature = ridge
        for value in row:
            curvature += value * value
        count = 0
        for k in range(classes):
            sign = np.float32(1 if labels[example] == first_class + k else -1)
            old = duals[example, k]
            new = old + (sign - scores[k] - ridge * old) / curvature
            duals[example, k] = sign * max(sign * new, np.float32(0))
            steps[k] = duals[example, k] - old
            moved[count] = k
            count += steps[k] != 0
        if 12 * count > classes:
            for at, value in enumerate(row):
                for k in range(classes):
                    weights[held[at], k] += value * steps[k]
        else:  # most examples are support vectors of few classes
            for k in moved[:count]:
                for at, value in enumerate(row):
                    weights[held[at], k] += value * steps[k]
