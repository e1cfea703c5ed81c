"""`kmeans` and `typiclust`."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from kmedoids import fasterpam
from scipy.spatial.distance import cdist
from skactiveml.pool import TypiClust
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import harness
from harness_plugins.kernels import clusters
from harness_plugins.kernels.centroids import Centroids
from harness_plugins.kernels.neighbours import largest_products
from tests import peers
from tests.objectives import inertia
from tests.pools import output_pool, select


def pool_of(points, labelled=0, distance="euclidean", **details):
    return output_pool({"features": points}, labelled, distance, **details)


def blobs(sizes, width=8):
    return make_blobs(sizes, width, center_box=(-60, 60), random_state=0)


@given(st.integers(1, 700), st.integers(1, 70), st.integers(0, 99))
def test_the_largest_products_are_those_of_a_full_sort(keys, count, seed):
    rng, count = np.random.default_rng(seed), min(count, keys)
    left, right, bias = (rng.integers(-4, 4, shape) * 1.0 for shape in ((9, 3), (keys, 3), keys))
    values, places = largest_products(*map(torch.tensor, (left, right)), count, torch.tensor(bias))
    scores = left @ right.T + bias
    assert np.array_equal(np.sort(values), np.sort(scores)[:, -count:])
    assert np.array_equal(values, np.take_along_axis(scores, places.numpy(), axis=1))
    assert all(len(set(row)) == count for row in places.tolist())


@pytest.mark.parametrize("offset", [0, 1e4])
def test_kmeans_picks_the_points_nearest_scikit_learns_centres(offset):
    points = blobs([80] * 25)[0] + offset
    centres = KMeans(25, n_init=5, random_state=0).fit(points).cluster_centers_
    assert set(select("kmeans", pool_of(points), 25)) == set(cdist(centres, points).argmin(axis=1))


def test_under_cosine_only_direction_counts():
    points, blob = blobs([50] * 6)
    lengths = 10 ** np.random.default_rng(0).uniform(-2, 2, (300, 1))
    found = select("kmeans", pool_of(points * lengths, distance="cosine"), 6)
    assert set(blob[found]) == set(range(6))
    assert set(found) == set(select("kmeans", pool_of(points, distance="cosine"), 6))


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 300), st.sampled_from(["euclidean", "manhattan"]))
def test_clustering_ends_where_the_plain_algorithm_would_stop(seed, count, distance):
    points = np.random.default_rng(seed).standard_normal((600, 3), np.float32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clusters, "_TOLERANCE", -1)
        owners, costs = clusters.cluster(pool_of(points, distance=distance, seed=seed), count)
    groups = [points[owners == owner] for owner in range(count)]
    if distance == "euclidean":
        table = cdist(points, [group.mean(axis=0) for group in groups], "sqeuclidean")
        np.testing.assert_allclose(costs, table.min(axis=1), atol=1e-4)
        return
    table = cdist(points, points[costs == 0], "cityblock")
    np.testing.assert_allclose(costs, table.min(axis=1), atol=1e-4)
    best = [cdist(group, group, "cityblock").sum(axis=1).min() for group in groups]
    np.testing.assert_allclose(np.bincount(owners, costs), best, rtol=1e-4)


@pytest.mark.parametrize("steps", [2, 100])
def test_wherever_it_stops_the_centres_are_plain_means(monkeypatch, steps):
    means, move = {}, Centroids.move

    def noting(self, moving, members, starts):
        for at, cluster in enumerate(moving):
            means[cluster] = points[members[starts[at] : starts[at + 1]]].mean(axis=0)
        return move(self, moving, members, starts)

    monkeypatch.setattr(clusters, "_MOST_STEPS", steps)
    monkeypatch.setattr(Centroids, "move", noting)
    points = np.random.default_rng(0).standard_normal((5000, 8))
    costs = clusters.cluster(pool_of(points), 30).costs
    expected = cdist(points, list(means.values()), "sqeuclidean").min(axis=1)
    np.testing.assert_allclose(costs, expected, atol=1e-4)


def test_points_that_are_far_from_everything_swell_no_cluster():
    points = np.r_[blobs([40] * 5)[0] / 100, 1000 * np.arange(1, 301)[:, None] * np.ones(8)]
    table = np.minimum(cdist(points, points), 9)
    capped = harness.Distance("capped", lambda *_: lambda rows, columns: table[rows][:, columns])
    sizes = np.bincount(clusters.cluster(pool_of(points, distance=capped), 5).owners[200:])
    assert sizes.max() < 65


@pytest.mark.parametrize("count", [20, 300])
def test_kmeans_is_as_tight_as_scikit_learns(count):
    points = make_blobs(4000, 16, centers=60, cluster_std=4, random_state=0)[0]
    ours = [clusters.cluster(pool_of(points, seed=seed), count).owners for seed in range(8)]
    theirs = [KMeans(count, random_state=seed).fit(points).inertia_ for seed in range(8)]
    assert np.mean([inertia(points, owners) for owners in ours]) < 1.01 * np.mean(theirs)


@pytest.mark.parametrize("count", [5, 100])  # clusters over and under the exact size
def test_kmedoids_is_near_pam_on_the_whole_matrix(count):
    points = make_blobs(3000, 8, centers=40, cluster_std=3, random_state=0)[0]
    table = cdist(points, points, "cityblock")
    found = select("kmeans", pool_of(points, distance="manhattan"), count)
    assert table[found].min(axis=0).sum() < 1.025 * fasterpam(table, count, random_state=0).loss


@pytest.mark.parametrize("distance", ["euclidean", "manhattan"])
def test_typiclust_takes_the_densest_of_the_largest_unlabelled_clusters(distance):
    # Six labels and three picks make nine clusters, of which two hold a label.
    points, blob = blobs([1500, 30, 90, 40, 80, 50, 70, 60, 20])
    points[blob == 0] = points[blob == 0] / 10 + 200  # so that it is not worth splitting
    labelled = np.repeat([np.argmax(blob == 2), np.argmax(blob == 7)], [3, 3])
    found = select("typiclust", pool_of(np.r_[points, points[labelled]], 6, distance), 3)
    expected = set()
    for number in (0, 4, 6):
        members = np.flatnonzero(blob == number)
        table = cdist(points[members], points[members], distance.replace("manhattan", "cityblock"))
        expected.add(members[np.sort(table)[:, 1:21].mean(axis=1).argmin()])
    assert set(found) == expected


def test_typiclust_picks_what_scikit_activeml_picks():
    points, _ = blobs(list(range(30, 70, 2)))
    peer = TypiClust(k=20, cluster_algo_dict={"n_init": 5}, random_state=0)
    expected = peer.query(points, peers.labels_of(len(points), 12), batch_size=8)
    assert set(select("typiclust", pool_of(points, 12), 8)) == set(expected)


@pytest.mark.parametrize("name", ["kmeans", "typiclust"])
def test_two_snippets_copied_many_times_give_one_of_each_first(name):
    found = select(name, pool_of(np.tile([[0.1, 3], [2, 0.7]], (250, 1))), 10)
    assert set(found[:2] % 2) == {0, 1} and len(set(found)) == 10
