"""TypiClust (Hacohen, Dekel and Weinshall, 2022)."""

import numpy as np

import harness

from ..kernels.central import most_central
from ..kernels.clusters import cluster
from ..kernels.ranking import highest, topped_up

_EXACT_DENSITY = 1024  # members


def select(pool: harness.Pool, n: int, neighbours: int) -> np.ndarray:
    """The densest member of each of the largest clusters that hold no label."""

    def sparseness(distances: np.ndarray) -> np.ndarray:
        count = min(neighbours + 1, distances.shape[1])  # with the member itself
        return np.partition(distances, count - 1, axis=1)[:, :count].sum(axis=1)

    everything = pool.with_labelled()
    clusters = cluster(everything, len(pool.labelled) + n)
    sizes = np.bincount(clusters.owners)
    sizes[clusters.owners[len(pool) :]] = 0
    largest = highest(sizes, n)
    members = clusters.members(np.sort(largest[sizes[largest] > 0]))
    densest = most_central(everything.distances, *members, sparseness, _EXACT_DENSITY, pool.rng)
    return topped_up(densest, n)
