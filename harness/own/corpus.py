"""A user's data and the batches that have come back, as one set of examples."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..contracts import KINDS
from ..errors import HarnessError, unknown
from ..examples import Inputs
from ..provenance import digest
from ..terminal import counted
from . import readers
from .cells import as_text, is_unicode, unguarded
from .labels import Scheme
from .table import MOST_CHARACTERS, Table, no_column, plain

ID, LABEL = "row_id", "label"
NEVER = 1 << 30  # the batch of a row that has no label
_OUR_ID = re.compile(r"r[0-9a-f]{16}(-\d+)?")
_SIDES = re.compile(r"(.*?)[ _-]?(?:1|2|(?<![a-z])(?:a|b|first|second|left|right))")


@dataclass(frozen=True)
class Layout:
    """What the user says of the data."""

    inputs: Sequence[str] = ("code",)
    label: str = LABEL
    kind: str | None = None
    paired: bool | None = None
    language: str = ""

    def __post_init__(self) -> None:
        if self.kind not in (None, *KINDS):
            raise unknown("kind", str(self.kind), KINDS)
        if len({*map(plain, [*self.inputs, self.label])}) <= len(self.inputs):
            raise HarnessError("--input and --label must each name another column.")
        if self.paired and len(self.inputs) != 2:
            raise HarnessError("A pair takes --input twice.")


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
    batch_count: int = 0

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
        return Scheme.of([*filter(None, self.labels)], self.layout.kind)

    @cached_property
    def paired(self) -> bool:
        """Two inputs are a pair where their names say so, or where they share snippets."""
        if self.layout.paired is not None or len(self.texts) != 2:
            return bool(self.layout.paired)
        first, second = (_SIDES.fullmatch(plain(name)) for name in self.layout.inputs)
        left, right = ({*column} - {""} for column in self.texts)
        return bool(first and second and first[1] == second[1]) or len(left & right) > len(left) / 2

    def inputs(self, paired: bool) -> Inputs:
        fields = ["code"] if len(self.texts) == 1 else [*map(plain, self.layout.inputs)]
        return Inputs.of(
            self.texts, ("first", "second") if paired else fields, digest(self.ids, fields, paired)
        )

    def summary(self, scheme: Scheme | None = None) -> str:
        counts = f"{counted(len(self), 'row')}, {len(self.labelled):,} labelled"
        if not len(self.labelled):
            return f"{self.table.source}: {counts}."
        of_what = "Unordered pairs; " if self.paired else ""
        task = f"{of_what}the task is {scheme or self.scheme}"
        return f"{self.table.source}: {counts}. {task[0].upper()}{task[1:]}."

    def remarks(self) -> Iterator[str]:
        """What was made of labels that could be read two ways."""
        if merged := self.scheme.merged:
            yield f"Taking as one class, in the first spelling: {'; '.join(merged[:10])}."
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
        label = self.table.index(self.layout.label) if self.table.has(self.layout.label) else None
        originals = zip(
            self.table.names, self.table.take(self.rows[examples].tolist()), strict=True
        )
        for at, (name, values) in enumerate(originals):
            while at != label and plain(name) in map(plain, columns):
                name += "_original"
            columns |= {} if at == label else {name: values}
        return columns


def load(data: Any, layout: Layout, batches: Sequence[Any] = ()) -> Corpus:
    table = _unguarded(readers.read(data, layout.inputs, layout.label))
    texts = [_texts(table, name) for name in layout.inputs]
    if not len(table):
        raise HarnessError(f"{table.source} has no rows.")
    returned = [_unguarded(readers.read(batch, [ID], layout.label)) for batch in batches]
    labels = [""] * len(table)
    if table.has(layout.label):
        labels = _texts(table, layout.label)
    elif table.has_one_like(layout.label) or not (layout.label == LABEL or returned):
        advice = " If it has no labels yet, leave --label out." * (layout.label != LABEL)
        raise no_column(table.source, layout.label, table.names, advice)
    hashes = [_hash(row) for row in zip(*texts, strict=True)]
    rows = sorted(range(len(table)), key=hashes.__getitem__)
    corpus = Corpus(
        layout,
        table,
        np.array(rows),
        list(_numbered(hashes[row] for row in rows)),
        [[column[row] for row in rows] for column in texts],
        [labels[row] for row in rows],
        np.array([0 if labels[row] else NEVER for row in rows]),
        np.zeros(len(rows), bool),
        len(returned),
    )
    _merge(corpus, returned)
    return corpus


def _merge(corpus: Corpus, batches: Sequence[Table]) -> None:
    examples = {each: at for at, each in enumerate(corpus.ids)} if batches else {}
    givers: dict[int, str] = {}
    repeats = []
    for number, batch in enumerate(batches, 1):
        for row, (given, label) in enumerate(
            zip(_texts(batch, ID), _texts(batch, corpus.layout.label), strict=True)
        ):
            if (at := examples.get(given.lower())) is not None:
                corpus.offered[at] = True
            if not label:
                continue
            if at is None:
                raise HarnessError(
                    f"{batch.place(row)}: no row of {corpus.table.source} has the row_id "
                    f"'{given[:40]}'. It is from other data or another --input, or that code has "
                    "changed. Mend or delete that row."
                )
            if corpus.labels[at]:
                repeats.append((at, label, batch.place(row)))
            else:
                corpus.labels[at], corpus.batches[at], givers[at] = label, number, batch.place(row)
    for at, label, place in repeats:
        if corpus.scheme.meaning(label) != corpus.scheme.meaning(corpus.labels[at]):
            earlier = givers.get(at) or corpus.table.place(corpus.rows[at])
            raise HarnessError(
                f"Row {corpus.ids[at]} has two labels: '{corpus.labels[at]}' in {earlier}, and "
                f"'{label}' in {place}. Correct or clear one."
            )


def _texts(table: Table, name: str) -> list[str]:
    """The same however line ends and outer spaces were saved."""
    texts = [
        as_text(cell).replace("\r\n", "\n").replace("\r", "\n").strip() for cell in table[name]
    ]
    for row, text in enumerate(texts):
        if len(text) > MOST_CHARACTERS:
            raise HarnessError(
                f"{table.place(row)}: '{name}' has over {MOST_CHARACTERS:,} characters, the limit."
            )
        if not is_unicode(text):
            raise HarnessError(
                f"{table.place(row)}: '{name}' is not UTF-8. Save the file as UTF-8."
            )
    return texts


def _unguarded(table: Table) -> Table:
    """In delimited files of ours, an apostrophe keeps code from being a formula."""
    if Path(table.source).suffix.lower() not in (".csv", ".tsv") or not table.has(ID):
        return table
    if not any(map(_OUR_ID.fullmatch, table[ID][:10])):
        return table
    columns = [[*map(unguarded, column)] for column in table.columns]
    return Table(table.source, [*map(unguarded, table.names)], columns, table.locate)


def _hash(texts: Sequence[str]) -> str:
    """With a letter first, no spreadsheet takes it for a number."""
    return f"r{hashlib.sha256(chr(0).join(texts).encode()).hexdigest()[:16]}"


def _numbered(hashes: Iterator[str]) -> Iterator[str]:
    seen = Counter[str]()
    for each in hashes:
        seen[each] += 1
        yield f"{each}-{seen[each]}" if seen[each] > 1 else each
