"""What a grid still has to do, and roughly what that takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path

from .contracts import Cost, Distance
from .experiment import Experiment
from .grid import Job, Method
from .guard import blame
from .limits import require_disk
from .measure import is_tabulated
from .records import Run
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
    seconds: float  # the model's, from its declared pace
    distance: str | None
    distance_seconds: float  # from a slow distance's own estimate; 0 for any other


def plan(jobs: Sequence[Job], out: Path) -> list[Step]:
    steps, prepared = [], set()
    for (experiment, method), grouped in groupby(jobs, lambda job: (job.experiment, job.method)):
        stored = [Slot(out, job.blank).read() for job in grouped]
        left = sum(len(experiment.schedule) - len(run.rounds) for run in stored)
        measuring = 0.0
        if left and method.distance and (cost := experiment.cost(method.distance)):
            measuring = cost.seconds_a_pair * sum(_pairs(experiment, method, run) for run in stored)
            if (experiment, method.distance.name) not in prepared:
                prepared.add((experiment, method.distance.name))
                measuring += _seconds_to_prepare(experiment, method.distance, cost)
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
                distance=stored[0].distance,
                distance_seconds=measuring,
            )
        )
    return steps


def _seconds_to_prepare(experiment: Experiment, distance: Distance, cost: Cost) -> float:
    inputs = experiment.train.inputs
    pairs = len(inputs.snippets) ** 2 / 2 if is_tabulated(distance, inputs) else 0
    return cost.seconds_to_prepare + cost.seconds_a_pair * pairs


def _pairs(experiment: Experiment, method: Method, run: Run) -> float:
    """The pairs of snippets that the rest of a run would measure."""
    inputs = experiment.train.inputs
    if not method.distance or is_tabulated(method.distance, inputs):
        return 0
    work = partial(method.acquisition.work, **experiment.options.of(method.acquisition))
    rounds = pairwise(experiment.schedule[max(0, len(run.rounds) - 1) :])
    with blame(method.acquisition):
        examples = sum((len(inputs) - held) * work(held, then - held) for held, then in rounds)
    return examples * len(inputs.fields) ** 2


def require_room(steps: Sequence[Step], out: Path) -> None:
    labels = sum(step.labels[-1] * (len(step.seeds) - len(step.finished_seeds)) for step in steps)
    require_disk(out, _BYTES_A_LABEL * labels + _BYTES_FOR_BOARDS, "The results")
