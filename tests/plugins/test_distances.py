import math
import re
from collections import Counter

import numpy as np
import pytest
from crystalbleu import corpus_bleu
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU
from scipy.spatial.distance import cdist

import harness
from harness import data
from harness.registry import Registry
from harness_plugins.distances import vectors
from harness_plugins.distances.bleu import Bleu

CONTEXT = harness.Context("multiclass")
TOKEN = re.compile(r"\w+|[^\w\s]")


def ngrams(tokens, n):
    return [tuple(tokens[at : at + n]) for at in range(len(tokens) - n + 1)]


def commonest(texts, count, limit=1024, split=TOKEN.findall):
    every = (gram for n in range(1, 5) for text in texts for gram in ngrams(split(text)[:limit], n))
    return dict(Counter(every).most_common(count))


def one_way(candidate, reference, ignored):
    if not candidate or candidate == reference:
        return float(candidate == reference)
    product = 1.0
    for n in range(1, 5):
        ours, theirs = (
            Counter(gram for gram in ngrams(tokens, n) if gram not in ignored)
            for tokens in (candidate, reference)
        )
        product *= ((ours & theirs).total() + (n > 1)) / max(1, ours.total() + (n > 1))
    return product**0.25 * min(1, math.exp(1 - len(reference) / len(candidate)))


def plain(a, b, limit=1024, ignored=()):
    a, b = TOKEN.findall(a)[:limit], TOKEN.findall(b)[:limit]
    return 1 - (one_way(a, b, ignored) + one_way(b, a, ignored)) / 2


def check_bleu(texts, limit=1024, count=0):
    everything, ignored = np.arange(len(texts)), commonest(texts, count, limit)
    found = Bleu(texts, CONTEXT, limit, count)(everything, everything)
    expected = np.array([[plain(a, b, limit, ignored) for b in texts] for a in texts])
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert np.array_equal(found, found.T) and found.min() >= 0
    assert not found[expected == 0].any()


@given(st.lists(st.text("ab ;", max_size=40), min_size=1, max_size=12), st.integers(1, 30))
def test_bleu_on_repetitive_text(texts, limit):
    check_bleu(texts, limit)


@given(st.lists(st.text("abcdef ;", max_size=40), min_size=1, max_size=12), st.integers(1, 40))
def test_crystalbleu_on_repetitive_text(texts, count):
    check_bleu(texts, count=count)


@given(st.lists(st.text(max_size=20), min_size=1, max_size=6))
def test_bleu_on_any_characters(texts):
    check_bleu(texts + [text + " ;" for text in texts])


@pytest.mark.parametrize("count", [0, 500])
def test_bleu_on_odd_inputs(count):
    long = " ".join(f"t{at % 700}" for at in range(5000))
    short = ["", " \n", "a", "a b", "a b", "a  b", "b a"]
    check_bleu([*short, "x " * 5000, "x " * 1023, long, long + " z"], count=count)
    check_bleu([long, long + " z", "x " * 8000], limit=8192, count=count)


def test_bleu_with_frequent_and_rare_terms_over_several_tiles():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{w}" for w in rng.zipf(1.4, rng.integers(60))) for _ in range(1500)]
    distance, rows = Bleu(texts, CONTEXT, 1024), rng.integers(1500, size=1400)
    found = distance(np.arange(1500), rows)
    for a, b in rng.integers(1400, size=(2000, 2)):
        assert found[a, b] == pytest.approx(plain(texts[a], texts[rows[b]]), abs=1e-6)
    assert np.array_equal(distance(np.arange(3), rows), found[:3])


@pytest.mark.parametrize("task", ["java250", "csn-ruby"])
def test_bleu_agrees_with_sacrebleu_on_real_code(real_data, task):
    loaded = data.load(Registry.installed().entry(harness.Task, task))
    texts = loaded.splits.examples["train"].inputs.snippets[:2000]
    tokenised, rows = loaded.task.tokenised, np.arange(20)
    found = Bleu(texts, harness.Context("", tokenised=tokenised), 1024)(rows, rows + 20)
    joined = [
        " ".join((text.split() if tokenised else TOKEN.findall(text))[:1024]) for text in texts[:40]
    ]
    peer = BLEU(tokenize="none", smooth_method="add-k", effective_order=True)
    scores = np.array([[peer.sentence_score(a, [b]).score for b in joined] for a in joined])
    np.testing.assert_allclose(found, (1 - (scores + scores.T) / 200)[:20, 20:], atol=1e-6)


def test_crystalbleu_agrees_with_its_authors_package_on_real_code(real_data):
    loaded = data.load(Registry.installed().entry(harness.Task, "java250"))
    texts, rows = loaded.splits.examples["train"].inputs.snippets, np.arange(16)
    texts = texts[:16] + texts[16::100]  # the first few solve one problem
    ignored, tokens = commonest(texts, 500), [TOKEN.findall(text)[:1024] for text in texts[:16]]
    details = {"ignoring": ignored, "smoothing_function": add_one_above_unigrams}
    scores = np.array([[corpus_bleu([[b]], [a], **details) for b in tokens] for a in tokens])
    expected = 1 - (scores + scores.T) / 2
    np.fill_diagonal(expected, 0)
    assert np.mean(expected < 1) > 0.2
    np.testing.assert_allclose(Bleu(texts, CONTEXT, 1024, 500)(rows, rows), expected, atol=1e-6)


def add_one_above_unigrams(precisions, **_):
    return [(p.numerator + (n > 0)) / (p.denominator + (n > 0)) for n, p in enumerate(precisions)]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("name", ["euclidean", "cosine"])
@pytest.mark.parametrize("offset", [0, 1000])  # far from the origin, float32 products cancel
def test_vector_distances_agree_with_scipy(name, offset, device):
    points = (np.random.default_rng(0).normal(size=(80, 40)) + offset).astype(np.float32)
    points[1], rows = points[0], np.arange(80)
    found = getattr(vectors, name)(points, harness.Context("", device=device))(rows, rows)
    np.testing.assert_allclose(found, cdist(points, points, name), rtol=1e-3, atol=1e-12)
    assert not found.diagonal().any() and found[0, 1] == 0


def test_a_large_block_with_a_few_near_copies_agrees_with_scipy():
    points = np.random.default_rng(0).standard_normal((1500, 100), np.float32)
    points[:20], rows = points[20:40] + np.float32(1e-4), np.arange(1500)
    found = vectors.euclidean(points, CONTEXT)(rows, rows)
    np.testing.assert_allclose(found, cdist(points, points), rtol=1e-4)


def test_cosine_of_zero_vectors():
    rows = np.arange(3)
    found = vectors.cosine(np.array([[0, 0], [0, 0], [3, 4]], np.float32), CONTEXT)(rows, rows)
    assert found == pytest.approx(np.array([[0, 0, 1], [0, 0, 1], [1, 1, 0]]))
