"""`nbsvm` and a network err on different examples, so a mix of them beats either."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

import harness

from ...kernels.decisions import decide
from ..neural.classifier import Classifier
from . import PATHS, nbsvm, networks
from .planning import blended_parts

_NETWORKS_SHARE = np.float32(0.35)  # chosen on validation data


def build(
    inputs: harness.Inputs, context: harness.Context, c: float, **options: Any
) -> harness.Learner:
    parts = blended_parts(inputs, context)
    network = networks.build(inputs, context, parts, paths=PATHS, anonymise=False, **options)
    return Blend(nbsvm.build(inputs, context, c), network, context)


class Blend(harness.Learner):
    def __init__(self, linear: nbsvm.NbSvm, network: Classifier, context: harness.Context) -> None:
        self._features, self._both, self._context = linear.features, (linear, network), context

    def fit(self, rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        for each in self._both:
            each.fit(rows, labels, rng)

    def predict(self, inputs: harness.Inputs) -> np.ndarray:
        return decide(_mixed(*(each.estimate(inputs) for each in self._both)), self._context)

    def outputs(self, rows: np.ndarray, names: Collection[str]) -> dict[str, np.ndarray]:
        def probabilities() -> np.ndarray:
            found = (each.outputs(rows, ["output"])["output"] for each in self._both)
            return _mixed(*found)

        return self._features.outputs(rows, names, probabilities)

    def dropout(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return _mixed(*(each.dropout(rows, rng) for each in self._both))

    def save(self, folder: Path) -> None:
        for each in self._both:
            each.save(folder)

    def load(self, folder: Path) -> None:
        for each in self._both:
            each.load(folder)


def _mixed(linear: np.ndarray, network: np.ndarray) -> np.ndarray:
    return linear + _NETWORKS_SHARE * (network - linear)
