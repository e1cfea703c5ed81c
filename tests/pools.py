"""Pools over given outputs or snippets, built as the loop builds them."""

from functools import cache

import numpy as np

import harness
from harness import measure
from harness.contracts import FEATURES, OUTPUTS, resolve
from harness.examples import Inputs
from harness.pool import Labelled, Pool, Sources
from harness.provenance import digest
from harness.registry import Registry

installed = cache(Registry.installed)


class Given(harness.Learner):
    """Gives the outputs that it was given. "dropout" is a list of passes."""

    def __init__(self, given):
        self.given, self.calls, self.passes = given, [], 0

    def fit(self, rows, labels, rng):
        raise AssertionError("a pool never fits")

    def predict(self, inputs):
        raise AssertionError("a pool never predicts")

    def outputs(self, rows, names):
        self.calls.append(set(names))
        return {name: self.given[name][_span(rows)] for name in names}

    def dropout(self, rows, rng):
        self.passes += 1
        return self.given["dropout"][(self.passes - 1) % len(self.given["dropout"])][_span(rows)]


def _span(rows):
    return slice(rows[0], rows[-1] + 1) if len(rows) else slice(0)  # they are in order


def defaults(plugin):
    return {name: option.default for name, option in plugin.options.items()}


def select(name, pool, n, **options):
    """An installed acquisition's picks, with its default options but for these."""
    acquisition = installed().get(harness.Acquisition, name)
    return np.asarray(resolve(acquisition.select)(pool, n, **defaults(acquisition) | options))


def inputs_of(*columns):
    snippets = list(dict.fromkeys(text for column in columns for text in column))
    place = {text: at for at, text in enumerate(snippets)}
    index = np.array([[place[text] for text in row] for row in zip(*columns, strict=True)])
    fields = ("code",) if len(columns) == 1 else ("first", "second")
    return Inputs(fields, tuple(snippets), index, digest(columns))


def vector_pool(candidates, labelled, distance="euclidean", **details):
    """Every output is the same vectors."""
    vectors = np.concatenate([candidates, labelled], dtype=np.float32)
    return output_pool(dict.fromkeys(OUTPUTS, vectors), len(labelled), distance, **details)


def output_pool(outputs, labelled=0, distance="euclidean", **details):
    """The last `labelled` rows are the labelled set. "features" stands for all three."""
    outputs = {**dict.fromkeys(FEATURES, outputs.get("features")), **outputs}
    size = next(len(v) for k, v in outputs.items() if k != "dropout" and v is not None)
    inputs = Inputs(("code",), ("",), np.zeros((size, 1), int), "")
    return _pool(inputs, size - labelled, Given(outputs), distance, **details)


def text_pool(candidates, labelled):
    return _pool(inputs_of([*candidates, *labelled]), len(candidates), Given({}), "bleu")


def _pool(
    inputs, size, learner, distance, needs=(), provides=OUTPUTS, kind="multiclass", **details
):
    if isinstance(distance, str):
        distance = installed().get(harness.Distance, distance)
    classes = learner.given.get("probabilities", np.empty((0, 2))).shape[1]
    context = harness.Context(kind, classes, device=details.get("device", "cpu"))
    rng, options, between = np.random.default_rng(details.get("seed", 0)), defaults(distance), None
    if distance.reads == "inputs":
        between, _ = measure.prepare_inputs(distance, inputs, context, options)
    rows = np.arange(len(inputs))
    model = harness.Model("given", Given, provides=provides)
    sources = Sources(
        inputs, rows, context, model, learner, needs, "embedding", distance, options, between, rng
    )
    labelled = Labelled(sources, rows[size:], details.get("labels", 0 * rows[size:]))
    return Pool(sources, rows[:size], labelled, rng, details.get("state", {}))
