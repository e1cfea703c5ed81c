"""A user's data and the labels that have come back, as one set of examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..examples import Inputs
from ..provenance import digest
from ..terminal import counted
from .labels import Scheme
from .layout import Layout
from .table import Table, plain

ID = "row_id"
NEVER = 1 << 30  # the batch of a row that has no label


@dataclass
class Corpus:
    """Examples are in the order of their ids, which are hashes of their content.

    So the order is random, copies are neighbours, and sorting the user's file changes nothing.
    """

    layout: Layout
    table: Table
    rows: np.ndarray  # each example's data row
    ids: list[str]
    texts: list[list[str]]  # by input
    labels: list[str]  # empty where there is none
    batches: np.ndarray  # the one that gave each label: 0 for the data itself
    offered: np.ndarray  # whether it has been in a batch
    paired: bool
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.batches < NEVER)

    @cached_property
    def firsts(self) -> np.ndarray:
        """For each example, the first of its copies."""
        places = np.arange(len(self))
        return np.maximum.accumulate(np.where(["-" in each for each in self.ids], 0, places))

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme.of([*filter(None, self.labels)], self.layout.kind, self.layout.positive)

    @cached_property
    def distinct(self) -> np.ndarray:
        """The first copy of each example that has any text."""
        return np.unique(self.firsts[[any(row) for row in zip(*self.texts, strict=True)]])

    @property
    def label_column(self) -> int | None:
        is_there = self.table.has(self.layout.label) and not self.layout.unlabelled
        return self.table.index(self.layout.label) if is_there else None

    def inputs(self) -> Inputs:
        fields = ["code"] if len(self.texts) == 1 else [*map(plain, self.layout.inputs)]
        fields = ["first", "second"] if self.paired else fields
        return Inputs.of(self.texts, fields, digest(self.ids, fields))

    def summary(self, scheme: Scheme | None = None) -> str:
        counts = f"{counted(len(self), 'row')}, {len(self.labelled):,} labelled"
        if not len(self.labelled):
            return f"{self.table.source}: {counts}."
        of_what = "Unordered pairs; " if self.paired else ""
        task = f"{of_what}the task is {scheme or self.scheme}"
        return f"{self.table.source}: {counts}. {task[0].upper()}{task[1:]}."

    def remarks(self) -> Iterator[str]:
        """What was made of labels that could be read two ways."""
        yield from (f"Warning: {warning}" for warning in self.warnings)
        yield from self.scheme.remarks
        said: dict[int, tuple[object, int]] = {}
        differing = []
        for at in self.labelled:
            meaning, first = said.setdefault(
                self.firsts[at], (self.scheme.meaning(self.labels[at]), at)
            )
            differing += [(first, at)] if meaning != self.scheme.meaning(self.labels[at]) else []
        if differing and self.scheme.kind != "generation":
            one, other = (self.table.locate(self.rows[at]) for at in differing[0])
            yield f"Copies differ in their labels, as on {one} and {other}. All are kept."

    def columns(
        self, examples: np.ndarray, ours: dict[str, Sequence[Any]]
    ) -> dict[str, Sequence[Any]]:
        """Their ids and `ours`, and then the user's own columns, but for the label's."""
        columns = {ID: [self.ids[at] for at in examples], **ours}
        label = self.label_column
        originals = zip(
            self.table.names, self.table.take(self.rows[examples].tolist()), strict=True
        )
        for at, (name, values) in enumerate(originals):
            while at != label and plain(name) in map(plain, columns):
                name += "_original"
            columns |= {} if at == label else {name: values}
        return columns
