"""What a grid still has to do, and roughly what that takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from .grid import Job
from .limits import require_disk
from .store import Slot

_BYTES_A_LABEL, _BYTES_FOR_BOARDS = 8, 1 << 20


@dataclass(frozen=True)
class Step:
    """The runs of one method on one task and model."""

    task: str
    model: str
    method: str
    labels: tuple[int, ...]
    seeds: list[int]
    finished_seeds: list[int]
    rounds_left: int
    seconds: float  # from the model's declared pace; selection is not counted


def plan(jobs: Sequence[Job], out: Path) -> list[Step]:
    steps = []
    for (experiment, _), grouped in groupby(jobs, lambda job: (job.experiment, job.method)):
        stored = [Slot(out, job.blank).read() for job in grouped]
        left = sum(len(experiment.schedule) - len(run.rounds) for run in stored)
        steps.append(
            Step(
                task=experiment.task.name,
                model=experiment.model.name,
                method=stored[0].method,
                labels=experiment.schedule,
                seeds=[run.seed for run in stored],
                finished_seeds=[run.seed for run in stored if run.status == "finished"],
                rounds_left=left,
                seconds=left
                * (len(experiment.train) + len(experiment.test))
                * experiment.model.pace,
            )
        )
    return steps


def require_room(steps: Sequence[Step], out: Path) -> None:
    labels = sum(step.labels[-1] * (len(step.seeds) - len(step.finished_seeds)) for step in steps)
    require_disk(out, _BYTES_A_LABEL * labels + _BYTES_FOR_BOARDS, "The results")
