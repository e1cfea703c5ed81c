"""Delimited text and workbooks. The header is the first row that has the columns wanted."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from ..errors import HarnessError
from .cells import as_text
from .table import MOST_CHARACTERS, Table, no_column, plain, require_few_rows

Numbered = Iterable[tuple[int, Sequence[Any]]]  # rows, each with its line

_ABOVE_HEADER = 30  # rows, at most
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"


def open_text(path: Path) -> TextIO:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    return path.open(encoding=encoding, errors="surrogateescape", newline="")


def read_delimited(path: Path, wanted: Sequence[str]) -> Table:
    with _long_cells(), open_text(path) as file:
        tops = {delimiter: _top(file, delimiter) for delimiter in _DELIMITERS}
        delimiter, at = _header(str(path), tops, wanted)
        if len(tops[delimiter][at][1]) == 1:  # so its commas may be unquoted
            delimiter = _NO_DELIMITER
        rows = _records(file, delimiter, strict_from=at)
        try:
            return _table(str(path), islice(rows, at, None), "line")
        except csv.Error as error:
            raise HarnessError(f"{path}, {error}.") from None


def read_workbook(path: Path, wanted: Sequence[str]) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {}
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            sheets[name] = list(enumerate(sheet.to_python(skip_empty_area=False), 1))
    except CalamineError as error:
        raise HarnessError(f"{path} cannot be read as a workbook ({error}).") from None
    tops = {name: rows[:_ABOVE_HEADER] for name, rows in sheets.items()}
    name, at = _header(str(path), tops, wanted)
    others = [n for n in tops if any(_found(row, wanted) == len(wanted) for _, row in tops[n])]
    if len(others) > 1:
        raise HarnessError(
            f"{path} has '{wanted[0]}' on the sheets {' and '.join(others)}. Keep one."
        )
    return _table(str(path), sheets[name][at:], "row")


@contextmanager
def _long_cells() -> Iterator[None]:
    usual = csv.field_size_limit(MOST_CHARACTERS)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _records(file: TextIO, delimiter: str, strict_from: int) -> Iterator[tuple[int, list[str]]]:
    """Without strictness, a quote that is never closed would swallow the rows after it."""
    file.seek(0)
    line = 0
    for strict, count in ((False, strict_from), (True, None)):
        reader, first = (
            csv.reader(file, delimiter=delimiter, strict=strict),
            line,
        )
        try:
            for row in islice(reader, count):
                yield line + 1, row
                line = first + reader.line_num
        except csv.Error as error:
            fault = "a quote is not closed, or is not doubled inside a quoted cell"
            if "limit" in str(error):
                fault = f"a cell has over {MOST_CHARACTERS:,} characters, the limit, or {fault}"
            raise csv.Error(f"line {line + 1}: {fault}") from None


def _top(file: TextIO, delimiter: str) -> list[tuple[int, list[str]]]:
    rows: list[tuple[int, list[str]]] = []
    with suppress(csv.Error):  # the whole reading tells of it
        for row in islice(_records(file, delimiter, _ABOVE_HEADER), _ABOVE_HEADER):
            rows.append(row)
    return rows


def _found(row: Sequence[Any], wanted: Sequence[str]) -> int:
    return len({*map(plain, wanted)} & {plain(cell) for cell in row})


def _header(source: str, tops: dict[str, Any], wanted: Sequence[str]) -> tuple[str, int]:
    """Which way of reading has the header, and how many rows are above it."""
    rows = [(way, at, row) for way, top in tops.items() for at, (_, row) in enumerate(top)]
    named = [(way, at, [as_text(c) for c in row if as_text(c).strip()]) for way, at, row in rows]
    if not (named := [each for each in named if each[2]]):
        raise HarnessError(f"{source} is empty.")
    # Failing a match, a header is an early row of several short cells.
    way, at, names = max(
        named,
        key=lambda each: (
            _found(each[2], wanted),
            len(each[2]) > 1 and max(map(len, each[2])) < 60,
            -each[1],
        ),
    )
    for name in wanted:
        if plain(name) not in map(plain, names):
            raise no_column(source, name, names)
    return way, at


def _table(source: str, numbered: Numbered, unit: str) -> Table:
    rows = iter(numbered)
    _, header = next(rows)
    names = [as_text(cell).strip() for cell in header]
    width = max(at for at, name in enumerate(names) if name) + 1
    cells: list[Any] = []
    lines: list[int] = []
    for line, row in rows:
        if row == header or all(map(_is_blank, row)):  # as where two files were joined
            continue
        if not all(map(_is_blank, row[width:])):
            raise HarnessError(
                f"{source}, {unit} {line} has more cells than the header's {width}. "
                "Name every column, and quote any cell that holds the separator."
            )
        cells += islice(chain(row, [""] * width), width)
        lines.append(line)
        require_few_rows(source, len(lines))
    columns = [(names[at], cells[at::width]) for at in range(width)]
    kept = [(name, column) for name, column in columns if name or not all(map(_is_blank, column))]
    return Table(
        source,
        [name for name, _ in kept],
        [column for _, column in kept],
        lambda row: f"{unit} {lines[row]}",
    )


def _is_blank(cell: Any) -> bool:
    return cell == "" or (isinstance(cell, str) and cell.isspace())
