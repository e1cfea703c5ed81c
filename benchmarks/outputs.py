"""Model outputs to select on: made up at any size, or `ngram`'s on Java250."""

from functools import cache

import numpy as np
from scipy.special import softmax

import harness
from harness.contracts import resolve
from tests.pools import defaults, installed

from .common import load

_TOPICS, _LATENT = 250, 32


def synthetic(size, width, classes):
    """Overlapping topics of unequal size near a 32-dimensional plane, as embeddings tend to be."""
    rng = np.random.default_rng(0)

    def normal(*shape):
        return rng.standard_normal(shape, np.float32)

    topics, plane, head = normal(_TOPICS, _LATENT), normal(_LATENT, width), normal(_LATENT, classes)
    latent = topics[rng.choice(_TOPICS, size, p=rng.dirichlet(np.full(_TOPICS, 2)))]
    latent += 0.7 * normal(size, _LATENT)
    features = latent @ plane + normal(size, width)
    return {
        "features": features / np.linalg.norm(features, axis=1, keepdims=True),
        "probabilities": softmax(latent @ head / 2, axis=1),
    }


@cache
def java250(labelled):
    """The shuffled pool's outputs, after a fit to its last `labelled` rows, and its code."""
    train = load("java250").splits.examples["train"]
    model, rng = installed().get(harness.Model, "ngram"), np.random.default_rng(0)
    context = harness.Context("multiclass", int(train.labels.max()) + 1)
    learner = resolve(model.build)(train.inputs, context, **defaults(model))
    rows = rng.permutation(len(train))
    learner.fit(rows[-labelled:], train.labels[rows[-labelled:]], rng)
    outputs = learner.outputs(rows, ["embedding", "probabilities"])
    return outputs, train.inputs.take(rows)["code"]
