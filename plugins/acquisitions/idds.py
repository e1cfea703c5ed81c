"""In-domain diversity sampling (Tsvigun et al., 2022)."""

from functools import partial

import numpy as np

import harness

from ..kernels import ranking
from ..kernels.blocks import means

_POOL_WEIGHT, _LABELLED_WEIGHT = 0.667, 0.333


def select(pool: harness.Pool, n: int, sample: int) -> np.ndarray:
    """The examples most like the pool and least like the labelled set."""
    shortlist = np.arange(len(pool))
    if len(pool) > 2 * (most := max(sample, 2 * n)):
        shortlist = ranking.among_highest(scores(pool, shortlist, sample), most)
    everything = max(len(pool), len(pool.labelled))
    return shortlist[ranking.highest(scores(pool, shortlist, everything), n)]


def scores(pool: harness.Pool, rows: np.ndarray, most: int) -> np.ndarray:
    """With each mean taken over at most `most` examples. Similarity is the negated distance."""
    to_pool, to_labelled = (
        means(partial(pool.distances, to=view), rows, ranking.sample(len(view), most, pool.rng))
        for view in (pool, pool.labelled)
    )
    return _LABELLED_WEIGHT * to_labelled - _POOL_WEIGHT * to_pool
