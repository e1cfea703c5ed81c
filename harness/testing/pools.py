"""Pools over given outputs, built as the loop builds them."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .. import measure
from ..context import Context
from ..contracts import OUTPUTS, Distance, Model
from ..examples import Inputs
from ..learner import Learner
from ..options import Options
from ..pool import Labelled, Pool, Sources
from .samples import Outputs


class Given(Learner):
    """Gives the outputs that it was given, and notes which were asked for."""

    def __init__(self, given: Outputs) -> None:
        self.given, self.passes = given, 0
        self.calls: list[set[str]] = []

    def fit(self, rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        raise AssertionError("a pool never fits")

    def predict(self, inputs: Inputs) -> np.ndarray:
        raise AssertionError("a pool never predicts")

    def outputs(self, rows: np.ndarray, names: Collection[str]) -> Mapping[str, np.ndarray]:
        self.calls.append(set(names))
        return {n: self.given[n if n in self.given else "features"][_span(rows)] for n in names}

    def dropout(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        self.passes += 1
        return self.given["dropout"][(self.passes - 1) % len(self.given["dropout"])][_span(rows)]


def _span(rows: np.ndarray) -> slice:
    """They are in order, so this makes no copy."""
    return slice(rows[0], rows[-1] + 1) if len(rows) else slice(0)


def pool_of(
    inputs: Inputs,
    learner: Given,
    labels: np.ndarray,
    distance: Distance,
    *,
    kind: str = "multiclass",
    needs: Collection[str] = (),
    provides: Collection[str] = OUTPUTS,
    feature: str = "embedding",
    device: str = "cpu",
    seed: int = 0,
    state: dict[str, Any] | None = None,
) -> Pool:
    """The last rows of `inputs` are the labelled set, and have `labels`."""
    classes = learner.given.get("probabilities", np.empty((0, 2))).shape[1]
    context, options = Context(kind, classes, device=device), Options((), [distance]).of(distance)
    rng, rows, between = np.random.default_rng(seed), np.arange(len(inputs)), None
    if distance.reads == "inputs":
        between, _ = measure.prepare_inputs(distance, inputs, context, options)
    ids = len(rows) + np.random.default_rng(1).permutation(len(rows))  # none is a position
    model = Model("given", Given, provides=provides)
    sources = Sources(
        inputs, ids, context, model, learner, needs, feature, distance, options, between, rng
    )
    candidates, labelled = np.split(rows, [len(rows) - len(labels)])
    return Pool(sources, candidates, Labelled(sources, labelled, labels), rng, state or {})
