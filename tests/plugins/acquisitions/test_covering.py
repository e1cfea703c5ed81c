"""`kcenter` and `coreset`."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skactiveml.pool import CoreSet

import harness
from harness_plugins.acquisitions import coreset, kcenter
from harness_plugins.kernels import set_cover
from tests.pools import text_pool, vector_pool

SEEDS = st.integers(0, 10_000)


def table_pool(seed, size, labelled, levels):
    """Any symmetric table, with many ties: no metric."""
    table = np.triu(np.random.default_rng(seed).integers(levels, size=(size + labelled,) * 2), 1)
    table = table + table.T
    distance = harness.Distance(
        "table", lambda *_: lambda rows, columns: table[np.ix_(rows, columns)]
    )
    return vector_pool(np.zeros((size, 1)), np.zeros((labelled, 1)), distance)


def points_pool(seed, size, labelled, width=2, distance="euclidean"):
    points = np.random.default_rng(seed).normal(size=(size + labelled, width))
    return vector_pool(points[:size], points[size:], distance)


def words_pool(seed, size, labelled):
    rng = np.random.default_rng(seed)
    texts = [
        " ".join(f"w{w}" for w in rng.zipf(1.6, rng.integers(12))) for _ in range(size + labelled)
    ]
    return text_pool(texts[:size], texts[size:])


POOLS = st.sampled_from([points_pool, words_pool, lambda *shape: table_pool(*shape, levels=9)])


def gaps(pool):
    return pool.distances(to=pool.labelled).min(axis=1, initial=np.inf)


def radius(pool, picks, outliers=0):
    return np.sort(np.minimum(gaps(pool), pool.distances(None, picks).min(axis=1)))[-1 - outliers]


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    ("size", "labelled", "width"), [(300, 1, 5), (5000, 700, 8), (3000, 100, 96)]
)
def test_kcenter_picks_what_scikit_activeml_picks(size, labelled, width, distance):
    pool = points_pool(0, size, labelled, width, distance)
    points = np.vstack([pool.features(), pool.labelled.features()]).astype(float)
    labels = np.r_[np.full(size, np.nan), np.zeros(labelled)]
    expected = CoreSet(metric=distance, random_state=0).query(points, labels, batch_size=100)
    assert list(kcenter.select(pool, 100)) == list(expected)


@given(
    SEEDS, st.integers(1, 900), st.integers(0, 150), st.sampled_from([1, 3, 1000]), st.floats(0, 1)
)
def test_lazy_kcenter_equals_the_plain_loop_ties_included(seed, size, labelled, levels, share):
    pool, expected = table_pool(seed, size, labelled, levels), []
    nearest = gaps(pool)
    for _ in range(max(1, int(share * size))):
        expected.append(nearest.argmax())
        nearest = np.minimum(nearest, pool.distances(expected[-1])[0])
        nearest[expected[-1]] = -1
    assert list(kcenter.select(pool, len(expected))) == expected


@settings(max_examples=200)
@given(
    POOLS,
    SEEDS,
    st.integers(4, 13),
    st.integers(0, 3),
    st.integers(1, 4),
    st.sampled_from([0, 0.2]),
)
def test_coreset_finds_the_optimum_of_small_instances(make, seed, size, labelled, n, outliers):
    pool, allowance = make(seed, size, labelled), int(outliers * size)
    best = min(radius(pool, picks, allowance) for picks in combinations(range(size), n))
    picks = coreset.select(pool, n, outliers)
    assert len(set(picks)) == n and radius(pool, picks, allowance) == pytest.approx(best, abs=1e-5)


def test_the_exact_solver_covers_where_the_greedy_one_misses():
    rescued = 0
    for seed in range(40):
        pool, everything = table_pool(seed, 24, 0, 100), np.arange(24)
        reach = set_cover.measure_reach(pool, everything, gaps(pool), 100, everything)
        within = pool.distances() <= 35
        exists = any(within[list(three)].any(axis=0).all() for three in combinations(everything, 3))
        found = set_cover.cover_exactly(reach, 35, 3, 0)
        assert (found is not None) == exists and (not exists or within[found].any(axis=0).all())
        rescued += exists and set_cover.cover_greedily(reach, 35, 3, 0) is None
    assert rescued


@settings(max_examples=40)
@given(
    POOLS,
    SEEDS,
    st.integers(257, 1200),
    st.integers(0, 60),
    st.integers(1, 50),
    st.sampled_from([0, 0.05]),
)
def test_coreset_never_has_a_larger_radius_than_kcenter(make, seed, size, labelled, n, outliers):
    pool, allowance = make(seed, size, labelled), int(outliers * size)
    picks = coreset.select(pool, n, outliers)
    assert len(set(picks)) == n
    assert radius(pool, picks, allowance) <= radius(pool, kcenter.select(pool, n), allowance) + 1e-6


@pytest.mark.parametrize("limit", [None, 1 << 20, 1])
def test_coreset_beats_kcenter_on_a_large_pool_unless_it_may_do_no_work(monkeypatch, limit):
    if limit:
        monkeypatch.setattr(set_cover, "_MOST_MEASURED", limit)
    pool = points_pool(0, 6000, 20, width=3)
    ratio = radius(pool, coreset.select(pool, 40)) / radius(pool, kcenter.select(pool, 40))
    assert ratio == 1 if limit == 1 else ratio < 0.97
