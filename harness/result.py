"""What `harness.evaluate` returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from markupsafe import Markup

from .boards import curves, site
from .boards.build import build_boards
from .boards.shape import Board
from .boards.text import board_text
from .errors import HarnessError
from .records import Run
from .terminal import ANY_WIDTH

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_MOST_CURVES = 24


@dataclass(frozen=True, repr=False)
class Result:
    """It prints as a table, and a notebook shows its curves too."""

    runs: list[Run]
    skipped: list[str]  # each names a combination that cannot work, and why

    @cached_property
    def boards(self) -> list[Board]:
        """One for each task and model, of these runs alone."""
        return build_boards(self.runs)

    def to_frame(self) -> DataFrame:
        """A row for each round of each run, with a column for each metric."""
        from pandas import DataFrame

        named = {"task", "model", "acquisition", "distance", "feature"}
        return DataFrame(
            run.model_dump(include=named)
            | {"method": run.method, "seed": run.seed, "round": at, "labelled": round_.labelled}
            | round_.metrics
            | {f"{step}_seconds": time for step, time in seconds}
            for run in self.runs
            for at, (round_, seconds) in enumerate(zip(run.rounds, run.seconds, strict=True))
        )

    def plot(self, task: str | None = None, model: str | None = None) -> Figure:
        """One board's learning curves. Where there are several, name its task or its model."""
        found = [b for b in self.boards if task in (None, b.task) and model in (None, b.model)]
        if len({(board.task, board.model) for board in found}) != 1:
            known = "; ".join(f"task={b.task!r}, model={b.model!r}" for b in self.boards)
            raise HarnessError(f"Name one board to plot: {known or 'no run has finished'}.")
        return curves.figure(found[0], _MOST_CURVES)

    def __repr__(self) -> str:
        tables = (board_text(board, ANY_WIDTH) for board in self.boards)
        return "\n\n".join([*tables, *self._failures()])

    def _repr_html_(self) -> str:
        boards = (
            site.fragment(board, curves.picture(board, _MOST_CURVES)) for board in self.boards
        )
        return "".join([*boards, *map(Markup("<p>{}</p>").format, self._failures())])

    def _failures(self) -> list[str]:
        return [f"{run.title} failed: {run.error}" for run in self.runs if run.error]
