"""A grid from its plan to its boards: what `harness.evaluate`, `eval` and `train` all do."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path

from rich.filesize import decimal

from .files import slug
from .grid import Request, expand
from .loop import run_jobs
from .plan import plan, require_room
from .progress import display
from .records import Run
from .registry import Registry
from .store import read_runs
from .terminal import counted, duration

_LONG = 3600  # seconds


class Evaluation:
    """Making one checks and plans everything, and trains nothing."""

    def __init__(self, registry: Registry, request: Request, out: Path) -> None:
        self._registry, self._request, self._out = registry, request, out
        self.grid = expand(registry, request)
        self.tasks = list(dict.fromkeys(job.experiment.task.name for job in self.grid.jobs))
        # A damaged record is reported now, and not after the training.
        self.stored = [run for task in self.tasks for run in read_runs(out / slug(task))]
        self.steps = plan(self.grid.jobs, out)
        self.seconds = sum(step.seconds + step.distance_seconds for step in self.steps)

    @property
    def is_long_by_default(self) -> bool:
        """Whether it takes long, and the user may not have meant it."""
        return self.seconds > _LONG and not (self._request.tasks and self._request.models)

    def announcements(self) -> Iterator[str]:
        yield self._summary()
        yield from (f"Skipping {reason}." for reason in self.grid.skipped)
        yield from self.costs()

    def costs(self) -> Iterator[str]:
        for (model, task), grouped in groupby(self.steps, lambda step: (step.model, step.task)):
            steps = list(grouped)
            if memory := max(step.memory for step in steps):
                time, size = duration(sum(step.seconds for step in steps)), decimal(memory)
                yield f"{model} on {task} takes roughly {time} and {size} of memory here."
        seconds: defaultdict[str, float] = defaultdict(float)
        for step in self.steps:
            if step.distance_seconds:
                seconds[f"{step.distance} on {step.task}"] += step.distance_seconds
        for work, total in seconds.items():
            advice = " A smaller --pool-size takes far less." if total > _LONG else ""
            yield f"Measuring {work} takes roughly {duration(total)} here.{advice}"

    def require_room(self) -> None:
        require_room(self.steps, self._out)

    def run(self, keep_going: bool, progress: bool) -> list[Run]:
        self.require_room()
        with display(self.steps) if progress else nullcontext() as observer:
            if observer:
                self._registry.add(observer)
            return list(run_jobs(self.grid.jobs, self._out, keep_going))

    def _summary(self) -> str:
        tasks_by_model: dict[str, dict[str, None]] = {}
        for step in self.steps:
            tasks_by_model.setdefault(step.model, {})[step.task] = None
        default = "" if self._request.models else f" (the default on {self.grid.device})"
        models = (
            f"Model {name}{default} on {', '.join(tasks)}" for name, tasks in tasks_by_model.items()
        )
        return f"{'; '.join(models)}: {counted(len(self.grid.jobs), 'run')}."
