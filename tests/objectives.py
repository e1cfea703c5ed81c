"""What the clustering methods aim at, by brute force, for tests and benchmarks."""

import numpy as np


def gaps(pool, picks=()):
    """Each candidate's distance to the nearest that is labelled or picked."""
    nearest = np.full(len(pool), np.inf)
    for columns, view in ((None, pool.labelled), (np.array(picks, int), pool)):
        for rows, block in pool.distance_blocks(None, columns, to=view):
            nearest[rows] = np.minimum(nearest[rows], block.min(axis=1, initial=np.inf))
    return nearest


def kernel_width(pool):
    to_labelled = gaps(pool)
    return np.median(to_labelled[to_labelled > 0])


def coverage(pool, picks, weights=1):
    return np.mean(weights * np.exp(-0.5 * (gaps(pool, picks) / kernel_width(pool)) ** 2))


def inertia(points, owners):
    """The sum of squared distances to the clusters' means."""
    clusters = (points[owners == owner].astype(float) for owner in np.unique(owners))
    return sum(np.square(members - members.mean(axis=0)).sum() for members in clusters)
