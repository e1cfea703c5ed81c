"""Gives each row its id, and merges the batches by it."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import HarnessError
from . import readers
from .cells import as_text, is_unicode, unguarded
from .corpus import ID, NEVER, Corpus
from .layout import LABEL, Layout
from .table import MOST_CHARACTERS, Table, no_column, plain

_OUR_ID = re.compile(r"r[0-9a-f]{16}(-\d+)?")
_SIDES = re.compile(r"(.*?)[ _-]?(?:1|2|(?<![a-z])(?:a|b|first|second|left|right))")


def load(data: Any, layout: Layout, batches: Sequence[Any] = ()) -> Corpus:
    table = _unguarded(readers.read(data, layout.inputs, layout.label))
    texts = [_texts(table, name) for name in layout.inputs]
    if not len(table):
        raise HarnessError(f"{table.source} has no rows.")
    returned = [_unguarded(readers.read(batch, [ID], layout.label)) for batch in batches]
    labels = _own_labels(table, layout, has_batches=bool(returned))
    if paired := _is_paired(layout, texts):  # so that a pair's mirror is its copy
        texts = [[*map(min, *texts)], [*map(max, *texts)]]
    hashes = [_hash(row) for row in zip(*texts, strict=True)]
    rows = sorted(range(len(table)), key=hashes.__getitem__)
    corpus = Corpus(
        layout,
        table,
        rows=np.array(rows),
        ids=list(_numbered(hashes[row] for row in rows)),
        texts=[[column[row] for row in rows] for column in texts],
        labels=[labels[row] for row in rows],
        batches=np.array([0 if labels[row] else NEVER for row in rows]),
        offered=np.zeros(len(rows), bool),
        paired=paired,
    )
    _merge(corpus, returned)
    return corpus


def _own_labels(table: Table, layout: Layout, has_batches: bool) -> list[str]:
    if not layout.unlabelled:
        if table.has(layout.label):
            return _texts(table, layout.label)
        # A mistyped name would drop every label.
        if not has_batches and (layout.label != LABEL or table.has_one_like(LABEL)):
            advice = " If it has no labels yet, add --unlabelled."
            raise no_column(table.source, layout.label, table.names, advice)
    return [""] * len(table)


def _is_paired(layout: Layout, texts: list[list[str]]) -> bool:
    """Two inputs are a pair where their names say so, or where they share snippets."""
    if layout.paired is not None or len(texts) != 2:
        return bool(layout.paired)
    first, second = (_SIDES.fullmatch(plain(name)) for name in layout.inputs)
    left, right = ({*column} - {""} for column in texts)
    return bool(first and second and first[1] == second[1]) or len(left & right) > len(left) / 2


def _merge(corpus: Corpus, batches: Sequence[Table]) -> None:
    examples = {each: at for at, each in enumerate(corpus.ids)} if batches else {}
    givers: dict[int, str] = {}
    repeats = []
    for number, batch in enumerate(batches, 1):
        ids, labels = _texts(batch, ID), _texts(batch, corpus.layout.label)
        corpus.warnings += _warnings(corpus, batch, labels)
        is_batch = not _is_predictions(batch)
        for row, (given, label) in enumerate(zip(ids, labels, strict=True)):
            if (at := examples.get(given.lower())) is not None:
                corpus.offered[at] |= is_batch
            if not label:
                continue
            if at is None:
                raise HarnessError(
                    f"{batch.place(row)}: no row of {corpus.table.source} has the row_id "
                    f"'{given[:40]}'. It is from other data, --input or --paired, or that code "
                    "has changed. Mend or delete that row."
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


def _is_predictions(table: Table) -> bool:
    return [*map(plain, table.names)].count("prediction") == 1 and table.has("confidence")


def _warnings(corpus: Corpus, batch: Table, labels: Sequence[str]) -> Iterator[str]:
    if not any(labels):
        new = [name for name in batch.names if name and not corpus.table.has(name)]
        new = [name for name in new if plain(name) not in (ID, plain(corpus.layout.label))]
        hint = f" Are they in '{new[0]}'?" if new else ""
        yield f"{batch.source} has no labels in its column '{corpus.layout.label}'.{hint}"
    elif _is_predictions(batch):
        yield (
            f"{batch.source} has predictions. Any that were taken as labels unchecked will "
            "flatter the estimate."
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
