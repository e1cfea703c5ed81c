"""A user's rows, from whatever they came in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import pyarrow as pa

from ..errors import HarnessError

MOST_ROWS, MOST_CHARACTERS = 5_000_000, 10_000_000  # the second, in a cell
_MOST_LISTED = 30


def plain(name: object) -> str:
    """A column's name, whatever its letter case and spaces."""
    return " ".join(str(name).split()).casefold()


def require_few_rows(source: str, count: int) -> None:
    if count > MOST_ROWS:
        raise HarnessError(f"{source} has over {MOST_ROWS:,} rows, the limit. Take a sample.")


def no_column(source: str, wanted: str, names: Iterable[str], advice: str = "") -> HarnessError:
    shown = [f"'{name[:40]}'" for name in names]
    listed = ", ".join(shown[:_MOST_LISTED]) + (", and more" if shown[_MOST_LISTED:] else "")
    return HarnessError(f"{source} has no column '{wanted}'. It has {listed or 'none'}.{advice}")


@dataclass(frozen=True)
class Table:
    source: str  # as messages name it
    names: Sequence[str]
    columns: Sequence[Any]  # lists, or Arrow arrays, which stay packed until they are needed
    locate: Callable[[int], str] = "row {}".format  # where a user finds a data row

    def __post_init__(self) -> None:
        require_few_rows(self.source, len(self))

    @classmethod
    def of(cls, source: str, columns: Mapping[str, Any], *locate: Callable[[int], str]) -> "Table":
        return cls(source, list(columns), list(columns.values()), *locate)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def place(self, row: int) -> str:
        return f"{self.source}, {self.locate(row)}"

    def has(self, name: str) -> bool:
        return plain(name) in map(plain, self.names)

    def has_one_like(self, name: str) -> bool:
        return bool(get_close_matches(plain(name), map(plain, self.names), cutoff=0.8))

    def index(self, name: str) -> int:
        found = [at for at, each in enumerate(self.names) if plain(each) == plain(name)]
        exact = [at for at in found if self.names[at] == name]
        if not found:
            raise no_column(self.source, name, self.names)
        if len(exact or found) > 1:
            raise HarnessError(
                f"{self.source} has {len(found)} columns '{name}'. Rename all but one."
            )
        return (exact or found)[0]

    def __getitem__(self, name: str) -> list[Any]:
        column = self.columns[self.index(name)]
        return column if isinstance(column, list) else column.to_pylist()

    def take(self, rows: Sequence[int]) -> list[list[Any]]:
        """Each column's values there."""
        return [
            [column[row] for row in rows]
            if isinstance(column, list)
            else column.take(pa.array(rows, pa.int64())).to_pylist()
            for column in self.columns
        ]
