"""The acquisitions that give each candidate a score."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import rel_entr
from scipy.stats import entropy
from skactiveml.pool import ContrastiveAL, batch_bald, uncertainty_scores
from sklearn.preprocessing import normalize

import harness
from harness_plugins.acquisitions import bald, cal
from tests import peers
from tests.pools import output_pool, select, vector_pool

PLAIN = {  # the lowest is picked
    "lc": max,
    "gini": lambda p: sum(value**2 for value in p),
    "entropy": lambda p: -entropy(p),
    "margin": lambda p: sorted(p)[-1] - sorted(p)[-2],
}
PEER = {"lc": "least_confident", "margin": "margin_sampling", "entropy": "entropy"}


def simplex(*shape, seed=0):
    drawn = np.random.default_rng(seed).dirichlet(np.full(shape[-1], 0.5), shape[:-1])
    return drawn.astype(np.float32)


def picks(name, n, labelled=0, kind="multiclass", options=None, **outputs):
    return list(select(name, output_pool(outputs, labelled, kind=kind), n, **options or {}))


def test_random_is_uniform():
    pool = output_pool({"features": np.zeros((10, 1))})
    counts = np.bincount(np.concatenate([select("random", pool, 3) for _ in range(3000)]))
    assert abs(counts - 900).max() < 100


@pytest.mark.parametrize("name", PEER)
def test_uncertainty_ranks_as_scikit_activeml_does(name):
    p = simplex(40_000, 30)  # enough for several blocks on each thread
    expected = np.argsort(-uncertainty_scores(p.astype(float), method=PEER[name]))[:40]
    assert picks(name, 40, probabilities=p) == list(expected)


@pytest.mark.parametrize("name", PLAIN)
def test_uncertainty_ranks_as_its_definition_does(name):
    p, plain = simplex(300, 7).astype(float), PLAIN[name]
    assert picks(name, 40, probabilities=p) == sorted(range(300), key=lambda x: plain(p[x]))[:40]
    p = np.random.default_rng(0).random((300, 7), np.float32).astype(float)
    by_label = [np.mean([plain([yes, 1 - yes]) for yes in row]) for row in p]
    assert picks(name, 40, kind="multilabel", probabilities=p) == list(np.argsort(by_label)[:40])


@pytest.mark.parametrize("name", PLAIN)
def test_probabilities_of_exactly_zero(name):
    p = np.array([[1, 0, 0], [0, 0.5, 0.5], [0, 1, 0], [0.9, 0, 0.1]])
    assert picks(name, 3, probabilities=p) == [1, 3, 0]


def test_the_four_rank_alike_on_a_binary_task_even_near_a_tie():
    yes = np.random.default_rng(0).permutation(0.5 + 1e-6 * np.arange(1, 500))
    p = np.column_stack([1 - yes, yes])
    for name in PLAIN:
        assert picks(name, 100, kind="binary", probabilities=p) == list(np.argsort(yes)[:100])


def test_nsp_takes_the_least_likely_and_ignores_confidence():
    outputs = {"likelihood": np.array([0.9, 0, 0.4, 0.2]), "confidence": np.arange(4) / 4}
    assert picks("nsp", 3, kind="generation", **outputs) == [1, 3, 2]


@pytest.mark.parametrize("kind", ["multiclass", "multilabel"])
def test_bald_takes_the_lowest_share_of_the_modal_label(kind):
    passes = simplex(20, 300, 4)
    votes = passes > 0.5 if kind == "multilabel" else passes.argmax(axis=2)[..., None]
    modal = [sum(max(Counter(label).values()) for label in row) for row in votes.transpose(1, 2, 0)]
    found = picks("bald", 50, kind=kind, probabilities=passes[0], dropout=passes)
    assert found == sorted(range(300), key=modal.__getitem__)[:50]


def test_balds_mutual_information_is_scikit_activemls():
    passes = simplex(20, 300, 4)
    expected = batch_bald(passes.astype(float), batch_size=1, random_state=0)[0]
    np.testing.assert_allclose(bald.mutual_information(passes, "multiclass"), expected, atol=1e-4)
    details = {"options": {"score": "information"}, "probabilities": passes[0], "dropout": passes}
    assert picks("bald", 10, **details) == list(np.argsort(-expected)[:10])


def test_balds_mutual_information_on_several_labels():
    passes = simplex(5, 50, 4)
    both = np.stack([passes, 1 - passes], axis=-1)
    expected = entropy(both.mean(axis=0), axis=-1) - entropy(both, axis=-1).mean(axis=0)
    found = bald.mutual_information(passes, "multilabel")
    np.testing.assert_allclose(found, expected.mean(axis=1), atol=1e-6)


def test_bald_refuses_passes_that_are_all_the_same():
    p = simplex(30, 3)
    with pytest.raises(harness.HarnessError, match="dropout passes are all the same"):
        picks("bald", 5, probabilities=p, dropout=[p])


def test_bald_is_refused_before_training_on_a_model_with_no_dropout(cli, tmp_path):
    refused = cli("eval", "--task", "toy", "--model", "drifting", "--acq", "bald")
    assert refused.status == 2 and "needs dropout, which drifting does not" in refused.err
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("labelled", [3, 100, 700])
def test_cal_scores_as_scikit_activeml_does(labelled):
    p, rng = simplex(6000, 9), np.random.default_rng(0)
    p[::3] = np.eye(9)[rng.integers(8, size=2000)]  # zeros, and a class that none of these has
    embeddings = rng.standard_normal((6000, 48), np.float32) * rng.uniform(0.1, 9, (6000, 1))
    peer = ContrastiveAL({"n_neighbors": 10}, clf_embedding_flag_name="embed", random_state=0)
    best, scores = peers.query(peer, p, normalize(embeddings), labelled, 20, return_utilities=True)
    pool = output_pool({"probabilities": p, "embedding": embeddings}, labelled)
    np.testing.assert_allclose(cal.divergences(pool, 10), scores[0, :-labelled], atol=1e-4)
    np.testing.assert_allclose(scores[0, select("cal", pool, 20)], scores[0, best], atol=1e-4)


def test_cal_on_several_labels():
    p, embeddings = np.random.default_rng(0).uniform(0.01, 0.99, (2, 80, 5))
    nearest = cdist(embeddings[:50], embeddings[50:], "cosine").argsort(axis=1)[:, :10]
    theirs, own = p[50:][nearest], p[:50, None]
    expected = (rel_entr(theirs, own) + rel_entr(1 - theirs, 1 - own)).mean(axis=(1, 2))
    pool = output_pool({"probabilities": p, "embedding": embeddings}, 30, kind="multilabel")
    np.testing.assert_allclose(cal.divergences(pool, 10), expected, atol=1e-5)


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
@pytest.mark.parametrize("sample", [2048, 300])
@pytest.mark.parametrize("labelled", [0, 400])
def test_idds_ranks_as_its_definition_does_with_or_without_a_sample(distance, sample, labelled):
    points = np.random.default_rng(0).normal(0.5, 1, (3000 + labelled, 12))
    own, known = points[:3000], points[3000:]
    to_labelled = -cdist(own, known, distance).mean(axis=1) if labelled else 0
    scores = 0.667 * -cdist(own, own, distance).mean(axis=1) - 0.333 * to_labelled
    found = select("idds", vector_pool(own, known, distance), 30, sample=sample)
    np.testing.assert_allclose(scores[found], -np.sort(-scores)[:30], atol=1e-6)
