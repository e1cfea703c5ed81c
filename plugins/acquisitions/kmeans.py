"""k-means sampling (Hu et al., 2023, after MacQueen, 1967)."""

import numpy as np

import harness

from ..kernels.clusters import cluster
from ..kernels.ranking import topped_up


def select(pool: harness.Pool, n: int) -> np.ndarray:
    """Of each of `n` clusters, the member nearest its centre."""
    clusters = cluster(pool, n)
    nearest_first = np.argsort(clusters.costs, kind="stable")
    _, firsts = np.unique(clusters.owners[nearest_first], return_index=True)
    return topped_up(nearest_first[firsts], n)
