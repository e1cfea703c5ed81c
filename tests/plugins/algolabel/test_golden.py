"""As in `tests/test_golden.py`: a model's results may change only with its `version`."""

import numpy as np
import pytest

import harness
from harness.registry import Registry
from harness_plugins.models.algolabel import parts, vocabulary

from .test_models import MODELS, NEURAL, built, fit, probabilities

# A fixed random projection of the pool's log probabilities. The trees follow their libraries.
OUTPUTS = {
    1: {
        "algocode": 2.516,
        "algodual": 1.842,
        "algolabelnet": 1.802,
        "blend": -9.587,
        "cnn": 0.863,
        "code2vec": 2.349,
        "nbsvm": -43.722,
        "safe": 2.574,
        "svm": -44.323,
        "token-lstm": 2.676,
    }
}


def random_vectors(corpus):
    """Word2Vec's depend on the machine's BLAS."""
    known = vocabulary.Vocabulary.of(corpus.values)
    vectors = np.random.default_rng(0).normal(0, 0.5, (len(known), vocabulary.WIDTH))
    return {"hashes": known.hashes, "vectors": vectors.astype(np.float32)}


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"random-forest", "xgboost"}))
def test_a_model(official, monkeypatch, name):
    monkeypatch.setattr(parts, "word2vec", random_vectors)
    options = {"epochs": 2} if name in NEURAL else {}
    found = probabilities(fit(built(name, **options), name, 60), range(70))
    projected = (np.log(found) * np.random.default_rng(0).normal(size=found.shape)).sum()
    version = Registry.installed().get(harness.Model, name).version
    assert projected == pytest.approx(OUTPUTS[version][name], abs=0.01)
