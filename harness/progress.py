"""Progress displays: bars with time left on a terminal, plain lines elsewhere."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import (
    BarColumn,
    DownloadColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)

from .hooks import hookimpl
from .terminal import counted, say

if TYPE_CHECKING:
    from .plan import Step
    from .records import Run

_QUIET_SECONDS = 30  # the longest that plain output stays silent while rounds finish
_LABEL = TextColumn("{task.description}", markup=False)


def _console() -> Console:
    return Console(file=sys.stderr, force_jupyter=False)


@contextmanager
def display(steps: Sequence[Step]) -> Iterator[object]:
    """An observer that shows a grid's progress."""
    console, rounds = _console(), sum(step.rounds_left for step in steps)
    if reused := sum(len(step.finished_seeds) for step in steps):
        say(f"Reusing {counted(reused, 'finished run')}.")
    if not console.is_terminal:
        yield _Lines(rounds)
        return
    columns = _LABEL, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("left")
    with Progress(*columns, console=console, transient=True, speed_estimate_period=600) as bars:
        yield _Bar(bars, rounds)


def _score(run: Run) -> str:
    last, metric = run.rounds[-1], run.setting.primary_metric
    return f"{metric} {last.metrics[metric]:.1f} at {last.labelled:,} labels"


def _rounds_dropped(run: Run) -> int:
    return len(run.setting.schedule) - len(run.rounds)


class _Bar:
    def __init__(self, bars: Progress, rounds: int) -> None:
        self._bars, self._rounds = bars, rounds
        self._bar = bars.add_task("", total=rounds)

    @hookimpl
    def harness_run_started(self, run: Run) -> None:
        self._bars.update(self._bar, description=run.title)

    @hookimpl
    def harness_round_finished(self) -> None:
        self._bars.advance(self._bar)

    @hookimpl
    def harness_run_finished(self, run: Run) -> None:
        if run.error:
            self._rounds -= _rounds_dropped(run)
            self._bars.update(self._bar, total=self._rounds)
            say(f"{run.title} failed: {run.error}")


class _Lines:
    def __init__(self, rounds: int) -> None:
        self._left, self._done = rounds, 0
        self._began = self._last_said = monotonic()

    @hookimpl
    def harness_round_finished(self, run: Run) -> None:
        self._left, self._done = max(0, self._left - 1), self._done + 1
        if run.status == "finished" or monotonic() - self._last_said > _QUIET_SECONDS:
            self._last_said = monotonic()
            seconds = round((self._last_said - self._began) * self._left / self._done)
            say(f"{run.title}: {_score(run)} ({timedelta(seconds=seconds)} left)")

    @hookimpl
    def harness_run_finished(self, run: Run) -> None:
        if run.error:
            self._left -= _rounds_dropped(run)
            say(f"{run.title} failed: {run.error}")


class DownloadBar:
    """The progress bar that pooch drives, one file after another."""

    total: int | None = None

    def __init__(self, name: str) -> None:
        columns = _LABEL, BarColumn(), DownloadColumn(), TimeRemainingColumn()
        self._bars = Progress(*columns, console=_console())
        self._bar = self._bars.add_task(f"Downloading {name}", total=None)

    def update(self, count: int) -> None:
        self._bars.start()
        self._bars.update(self._bar, total=self.total or None, advance=count)

    def reset(self) -> None:
        if self.total:  # pooch goes on to add the whole size
            self._bars.reset(self._bar)

    def close(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()
        self._bars.reset(self._bar)
