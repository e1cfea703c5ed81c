"""Pools over given outputs or snippets."""

from functools import cache

import numpy as np

import harness
from harness.contracts import OUTPUTS, resolve
from harness.examples import Inputs
from harness.registry import Registry
from harness.testing.pools import Given, pool_of
from harness.testing.samples import inputs_of

installed = cache(Registry.installed)


def defaults(plugin):
    return {name: option.default for name, option in plugin.options.items()}


def select(name, pool, n, **options):
    """An installed acquisition's picks, with its default options but for these."""
    acquisition = installed().get(harness.Acquisition, name)
    return np.asarray(resolve(acquisition.select)(pool, n, **defaults(acquisition) | options))


def vector_pool(candidates, labelled, distance="euclidean", **details):
    """Every output is the same vectors."""
    vectors = np.concatenate([candidates, labelled], dtype=np.float32)
    return output_pool(dict.fromkeys(OUTPUTS, vectors), len(labelled), distance, **details)


def output_pool(outputs, labelled=0, distance="euclidean", **details):
    """The last `labelled` rows are the labelled set. "features" stands for all three."""
    size = next(len(array) for name, array in outputs.items() if name != "dropout")
    inputs = Inputs(("code",), ("",), np.zeros((size, 1), int), "")
    return _pool(inputs, labelled, Given(outputs), distance, **details)


def text_pool(candidates, labelled):
    return _pool(inputs_of([*candidates, *labelled]), len(labelled), Given({}), "bleu")


def _pool(inputs, labelled, learner, distance, labels=None, **details):
    if isinstance(distance, str):
        distance = installed().get(harness.Distance, distance)
    labels = np.zeros(labelled, int) if labels is None else labels
    return pool_of(inputs, learner, labels, distance, **details)
