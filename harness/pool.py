"""What an acquisition sees. Everything is computed when it is first asked for."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .checks import check_output
from .context import Context
from .contracts import FEATURES, Distance, Model, Value, resolve
from .errors import HarnessError, unknown
from .examples import Inputs, read_only
from .guard import blame
from .learner import Learner
from .limits import require_memory
from .measure import Block, prepare

BLOCK_LIMIT = 1 << 28  # distances in one array: 1 GiB
_BLOCK_SIZE = 1 << 22


@dataclass(frozen=True)
class Sources:
    """What one round's views draw on. It holds no label and no test data."""

    inputs: Inputs
    ids: np.ndarray
    context: Context
    model: Model
    learner: Learner
    needs: Collection[str]
    feature: str
    distance: Distance
    distance_options: Mapping[str, Value]
    input_distances: Block | None  # where the distance reads inputs
    dropout_rng: np.random.Generator


class View:
    """Some examples in one order. Every array is read-only and has a row for each."""

    def __init__(self, sources: Sources, rows: np.ndarray) -> None:
        self._sources, self._rows = sources, rows
        self._outputs: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def ids(self) -> np.ndarray:
        """Numbers that stay with an example throughout a run, and say nothing about it."""
        return read_only(self._sources.ids[self._rows])

    @property
    def inputs(self) -> dict[str, tuple[str, ...]]:
        """The text of each input field."""
        return dict(self._texts)

    def probabilities(self) -> np.ndarray:
        """A column for each class."""
        return self._output("probabilities")

    def confidence(self) -> np.ndarray:
        """How sure the model is of each sequence that it generates, from 0 to 1."""
        return self._output("confidence")

    def likelihood(self) -> np.ndarray:
        """The geometric mean of the token probabilities of each sequence that it generates."""
        return self._output("likelihood")

    def features(self, name: str | None = None) -> np.ndarray:
        """The run's feature, or the one named: "tokens", "embedding" or "output"."""
        if name and name not in FEATURES:
            raise unknown("feature", name, FEATURES)
        return self._output(name or self._sources.feature)

    def coordinates(self) -> np.ndarray | None:
        """Points whose means are centroids under the run's distance, or None where it has none."""
        distance = self._sources.distance
        if distance.coordinates is None:
            return None
        features = self.features()
        with blame(distance):
            return self._checked("coordinates", resolve(distance.coordinates)(features))

    def dropout(self, passes: int = 20) -> Iterator[np.ndarray]:
        """The probabilities of `passes` passes with dropout on, one pass at a time."""
        sources = self._sources
        self._require("dropout")
        for _ in range(passes):
            with blame(sources.model):
                result = sources.learner.dropout(self._rows.copy(), sources.dropout_rng)
                checked = self._checked("dropout", result)
            yield checked

    @cached_property
    def _texts(self) -> dict[str, tuple[str, ...]]:
        inputs = self._sources.inputs.take(self._rows)
        return {field: inputs[field] for field in inputs.fields}

    def _require(self, name: str) -> None:
        model = self._sources.model
        if name not in model.provides_for(self._sources.context.kind):
            raise HarnessError(f"it asked for {name}, which {model} does not provide on this task")

    def _output(self, name: str) -> np.ndarray:
        if name not in self._outputs:
            self._require(name)
            # One pass serves all that the acquisition has declared.
            names = {name, *self._sources.needs} - {"dropout", *self._outputs}
            with blame(self._sources.model):
                results = self._sources.learner.outputs(self._rows.copy(), sorted(names))
                self._outputs |= {key: self._checked(key, results.get(key)) for key in names}
        return self._outputs[name]

    def _checked(self, name: str, result: ArrayLike | None) -> np.ndarray:
        return check_output(name, result, len(self), self._sources.context)


class Labelled(View):
    """The labelled examples, in the order of labelling."""

    def __init__(self, sources: Sources, rows: np.ndarray, labels: np.ndarray) -> None:
        super().__init__(sources, rows)
        self.labels = read_only(labels.copy())


class Pool(View):
    """The unlabelled candidates, in an order shuffled from the seed."""

    def __init__(
        self,
        sources: Sources,
        rows: np.ndarray,
        labelled: Labelled,
        rng: np.random.Generator,
        state: dict[str, Any],
    ) -> None:
        super().__init__(sources, rows)
        self.labelled = labelled
        self.rng = rng
        self.state = state  # JSON values that survive rounds and resumes
        self.kind = sources.context.kind
        self.device = sources.context.device
        self.distance_is_metric = sources.distance.metric

    def with_labelled(self) -> Pool:
        """A pool of these candidates and, after them, the labelled examples. It has no labels."""
        rows = np.concatenate([self._rows, self.labelled._rows])
        nothing = Labelled(self._sources, rows[:0], self.labelled.labels[:0])
        return Pool(self._sources, rows, nothing, self.rng, self.state)

    def distances(
        self,
        rows: ArrayLike | slice | None = None,
        columns: ArrayLike | slice | None = None,
        *,
        to: View | None = None,
    ) -> np.ndarray:
        """A new matrix from candidates `rows` to `columns` of `to`: this pool or its labelled set.

        `pool.distances(rows, to=pool.labelled)` measures to every labelled example.
        """
        if to not in (None, self, self.labelled):
            raise HarnessError("it measured to another pool's examples; use to=pool.labelled")
        block, own, labelled = self._measure
        left = np.atleast_1d(_pick(own, rows))
        right = np.atleast_1d(_pick(labelled if to is self.labelled else own, columns))
        if len(left) * len(right) > BLOCK_LIMIT:
            raise HarnessError(
                f"it asked for {len(left):,} × {len(right):,} distances at once, and the limit is "
                f"{BLOCK_LIMIT:,}. Use pool.distance_blocks()."
            )
        if not len(left) or not len(right):
            return np.empty((len(left), len(right)), np.float32)
        return block(left, right)

    def distance_blocks(
        self,
        rows: ArrayLike | slice | None = None,
        columns: ArrayLike | slice | None = None,
        *,
        to: View | None = None,
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """`distances`, a few rows at a time: yields their positions and their block."""
        positions = _pick(np.arange(len(self)), rows)
        width = len(_pick(np.arange(len(self if to is None else to)), columns))
        height = max(1, _BLOCK_SIZE // max(1, width))
        for start in range(0, len(positions), height):
            some = positions[start : start + height]
            yield some, self.distances(some, columns, to=to)

    @cached_property
    def _measure(self) -> tuple[Block, np.ndarray, np.ndarray]:
        """The distance, and where the pool and the labelled set are among its items."""
        sources, labelled = self._sources, self.labelled
        if sources.input_distances:
            return sources.input_distances, self._rows, labelled._rows
        # One copy here, and one that a distance may make.
        require_memory(2 * self.features().nbytes, f"Distances between {sources.feature} features")
        vectors = self.features()
        if len(labelled):
            vectors = np.concatenate([vectors, labelled.features()])
        block = prepare(sources.distance, vectors, sources.context, sources.distance_options)
        places = np.arange(len(vectors))
        return block, places[: len(self)], places[len(self) :]


def _pick(places: np.ndarray, which: Any) -> np.ndarray:
    if isinstance(which, tuple | range):
        which = list(which)
    return places.copy() if which is None else places[which]
