"""The hooks that a plugin may implement."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from .contracts import Acquisition, Distance, Floor, Metric, Model, Task
    from .records import Run

hookspec = pluggy.HookspecMarker("harness")
hookimpl = pluggy.HookimplMarker("harness")


@hookspec
def harness_tasks() -> Iterable[Task] | None:
    """The tasks that this plugin adds."""


@hookspec
def harness_models() -> Iterable[Model] | None:
    """The models that this plugin adds."""


@hookspec
def harness_acquisitions() -> Iterable[Acquisition] | None:
    """The acquisitions that this plugin adds."""


@hookspec
def harness_distances() -> Iterable[Distance] | None:
    """The distances that this plugin adds."""


@hookspec
def harness_scoring(kind: str) -> tuple[Sequence[Metric], Sequence[Floor]] | None:
    """The metrics and the floors of a user's own data of this kind."""


@hookspec
def harness_run_started(run: Run) -> None:
    """A run starts or resumes; `run.rounds` holds what was stored."""


@hookspec
def harness_round_finished(run: Run) -> None:
    """`run.rounds[-1]` is on disk."""


@hookspec
def harness_run_finished(run: Run) -> None:
    """A run that was started has finished or failed."""
