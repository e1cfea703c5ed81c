"""Some of a user's rows, with columns of ours before their own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

    from .audit import Audit


@dataclass(frozen=True, repr=False)
class Rows:
    rows: list[int]  # their places in the data, from 0
    columns: dict[str, Sequence[Any]]
    audit: Audit | None  # None until enough random rows have labels

    def audit_lines(self) -> list[str]:
        return [*self.audit.lines()] if self.audit else []

    def to_frame(self) -> DataFrame:
        """Its index is `rows`."""
        from pandas import DataFrame

        return DataFrame(self.columns, index=self.rows)
