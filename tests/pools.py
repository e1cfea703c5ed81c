"""Pools over given vectors or snippets, built as the loop builds them."""

import numpy as np

import harness
from harness import measure
from harness.contracts import OUTPUTS
from harness.examples import Inputs
from harness.pool import Labelled, Pool, Sources
from harness.provenance import digest
from harness_plugins.distances import harness_distances

DISTANCES = {distance.name: distance for distance in harness_distances()}


class Given(harness.Learner):
    """Every output is the one matrix that it was given."""

    def __init__(self, vectors):
        self.vectors, self.calls = vectors, []

    def fit(self, rows, labels, rng):
        raise AssertionError("a pool never fits")

    def predict(self, inputs):
        raise AssertionError("a pool never predicts")

    def outputs(self, rows, names):
        self.calls.append(set(names))
        return dict.fromkeys(names, self.vectors[rows])


def inputs_of(*columns):
    snippets = list(dict.fromkeys(text for column in columns for text in column))
    place = {text: at for at, text in enumerate(snippets)}
    index = np.array([[place[text] for text in row] for row in zip(*columns, strict=True)])
    fields = ("code",) if len(columns) == 1 else ("first", "second")
    return Inputs(fields, tuple(snippets), index, digest(columns))


def vector_pool(candidates, labelled, distance="euclidean", **details):
    vectors = np.concatenate([candidates, labelled], dtype=np.float32)
    inputs = Inputs(("code",), ("",), np.zeros((len(vectors), 1), int), "")
    return _pool(inputs, len(candidates), Given(vectors), distance, **details)


def text_pool(candidates, labelled):
    return _pool(inputs_of([*candidates, *labelled]), len(candidates), None, "bleu")


def _pool(inputs, size, learner, distance, needs=(), provides=OUTPUTS):
    distance = DISTANCES.get(distance, distance) if isinstance(distance, str) else distance
    classes = learner.vectors.shape[1] if learner else 2
    context, rng = harness.Context("multiclass", classes), np.random.default_rng(0)
    options = {name: option.default for name, option in distance.options.items()}
    between = None
    if distance.reads == "inputs":
        block = measure.prepare(distance, inputs.snippets, context, options)
        between = measure.between_examples(block, inputs, paired=False)
    rows = np.arange(len(inputs))
    model = harness.Model("given", Given, provides=provides)
    sources = Sources(
        inputs, rows, context, model, learner, needs, "embedding", distance, options, between, rng
    )
    return Pool(sources, rows[:size], Labelled(sources, rows[size:], 0 * rows[size:]), rng, {})
