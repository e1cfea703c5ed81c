from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import chisquare, ks_2samp
from skactiveml.pool import Badge

from harness_plugins.acquisitions import badge
from harness_plugins.kernels import seeding
from tests import peers
from tests.pools import output_pool, select


def outputs_of(size, classes=6, width=10):
    rng = np.random.default_rng(0)
    return {
        "probabilities": rng.dirichlet(np.full(classes, 0.2), size).astype(np.float32),
        "confidence": rng.random(size, np.float32),
        "features": rng.standard_normal((size, width), np.float32),
    }


def gradients(outputs, kind="multiclass"):
    p, features = outputs["probabilities"].astype(float), outputs["features"]
    errors = {
        "multiclass": np.eye(p.shape[1])[p.argmax(axis=1)] - p,
        "multilabel": p.round() - p,
        "generation": 1 - outputs["confidence"][:, None],
    }[kind]
    return np.array([np.kron(*pair) for pair in zip(errors, features, strict=True)])


@pytest.mark.parametrize("kind", ["multiclass", "multilabel", "generation"])
def test_factored_distances_equal_those_of_the_gradient_matrix(kind):
    outputs, rows = outputs_of(200), np.arange(200)
    for array in outputs.values():
        array[1] = array[0]
    found = badge.gradient_distances(output_pool(outputs, kind=kind))(rows, rows)
    explicit = gradients(outputs, kind)
    np.testing.assert_allclose(found, cdist(explicit, explicit, "sqeuclidean"), rtol=1e-3)


def test_it_starts_where_scikit_activeml_does():
    """Only the start is alike: that library also counts the origin as a centre."""
    outputs, peer = outputs_of(300), Badge(clf_embedding_flag_name="embed", random_state=0)
    expected = peers.query(peer, outputs["probabilities"], outputs["features"], 0, 1)
    assert select("badge", output_pool(outputs), 5)[0] == expected[0]


def test_it_spreads_as_the_plain_loop_over_the_gradient_matrix_does():
    outputs, rng = outputs_of(300), np.random.default_rng(0)
    explicit = gradients(outputs)
    table = cdist(explicit, explicit, "sqeuclidean")

    def plain():
        picks = [np.linalg.norm(explicit, axis=1).argmax()]
        while len(picks) < 25:
            weights = table[picks].min(axis=0)
            picks.append(rng.choice(300, p=weights / weights.sum()))
        return picks

    ours = [select("badge", output_pool(outputs, seed=seed), 25) for seed in range(200)]
    theirs = [plain() for _ in range(200)]
    potentials = (table[np.array(picks)].min(axis=1).sum(axis=1) for picks in (ours, theirs))
    assert ks_2samp(*potentials).pvalue > 0.01


@pytest.mark.parametrize(("proposals", "least"), [(256, 32), (2, 0), (2, 1)])
def test_seeding_draws_every_sequence_with_its_exact_probability(monkeypatch, proposals, least):
    monkeypatch.setattr(seeding, "_PROPOSALS", proposals)
    monkeypatch.setattr(seeding, "_LEAST_ACCEPTED", least)
    line, rng, chances = np.array([0, 2, 4, 5, 7.5]), np.random.default_rng(0), {}
    table = (line[:, None] - line) ** 2
    for order in permutations(range(1, 5), 3):
        weights = [table[[0, *order[:step]]].min(axis=0) for step in range(3)]
        chances[order] = np.prod([w[at] / w.sum() for w, at in zip(weights, order, strict=True)])

    def draw():
        return seeding.kmeans_plus_plus(lambda a, b: table[np.ix_(a, b)], 5, 0, 4, rng)

    drawn = Counter(tuple(draw()[1:]) for _ in range(3000))
    assert (
        chisquare([drawn[o] for o in chances], [3000 * c for c in chances.values()]).pvalue > 0.01
    )


def test_two_snippets_copied_many_times_give_one_of_each_first():
    outputs = {name: array[np.arange(500) % 2] for name, array in outputs_of(2).items()}
    found = select("badge", output_pool(outputs), 10)
    assert set(found[:2] % 2) == {0, 1} and len(set(found)) == 10
