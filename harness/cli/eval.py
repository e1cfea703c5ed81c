"""`harness eval`."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..contracts import FEATURES
from ..errors import HarnessError
from .leaderboard import print_board
from .shared import (
    COUNT,
    SEED,
    debugging,
    duration,
    example,
    experiment_flags,
    print_json,
    print_table,
    say,
)

if TYPE_CHECKING:
    from ..grid import Grid, Request
    from ..plan import Step

_ASK_ABOVE_SECONDS = 3600


@click.command(
    "eval",
    epilog=example(
        "harness eval --acq coreset --distance bleu",
        "harness eval --task java250 --acq margin --acq kcenter --seed 0",
    ),
)
@click.option(
    "--acq",
    "acquisitions",
    multiple=True,
    required=True,
    metavar="NAME",
    help="An acquisition, or `all`.",
)
@click.option(
    "--task",
    "tasks",
    multiple=True,
    metavar="NAME",
    help="By default, every task whose data is here.",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help="A name, or hf:CHECKPOINT. By default the paper's on CUDA; else ngram.",
)
@click.option(
    "--distance",
    "distances",
    multiple=True,
    metavar="NAME",
    help="For the acquisitions that take one; euclidean by default.",
)
@click.option(
    "--feature",
    "features",
    multiple=True,
    type=click.Choice(FEATURES),
    help="The vectors to cluster or measure; `harness list` has the defaults.",
)
@click.option(
    "--seeds", "seed_count", type=COUNT, default=5, metavar="N", help="Run seeds 0 to N-1."
)
@click.option("--seed", "seeds", type=SEED, multiple=True, metavar="K", help="Run this seed.")
@click.option("--init", type=COUNT, default=500, metavar="N", help="Random initial labels.")
@click.option("--budget", default="1%", metavar="SHARE|COUNT", help="Labels that a round adds.")
@click.option(
    "--rounds", type=click.IntRange(min=0), default=10, metavar="N", help="Rounds of selection."
)
@experiment_flags
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    help="Where runs and boards go.",
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask before a long grid.")
def evaluate(out: Path, dry_run: bool, yes: bool, as_json: bool, **flags: Any) -> int:
    """Run acquisitions under the protocol, and write a leaderboard for each task.

    --acq, --task, --model, --distance, --feature and --seed repeat, and make a grid. The random
    baseline is always added. Finished runs are reused, and stopped ones go on.
    """
    request = _request(**flags)

    from ..boards.publish import lock, publish
    from ..files import slug
    from ..grid import expand
    from ..loop import run_jobs
    from ..plan import plan, require_room
    from ..records import Run
    from ..registry import Registry
    from ..store import read_runs
    from .progress import display

    def stored_runs() -> list[Run]:
        tasks = {job.experiment.task.name for job in grid.jobs}
        return [run for task in tasks for run in read_runs(out / slug(task))]

    registry = Registry.installed()
    grid = expand(registry, request)
    stored_runs()  # a damaged record is reported now, and not after the training
    steps = plan(grid.jobs, out)
    _announce(request, grid)
    _announce_costs(steps)
    if dry_run:
        if as_json:
            print_json({"plan": [asdict(step) for step in steps], "skipped": grid.skipped})
        else:
            _print_plan(steps)
    require_room(steps, out)
    if dry_run:
        return 0
    if not (yes or (request.tasks and request.models)):
        _confirm_if_long(steps)

    with display(steps) as observer:
        registry.add(observer)
        runs = list(run_jobs(grid.jobs, out, keep_going=not debugging()))
    with lock(out):
        published = publish(stored_runs(), out)
    if as_json:
        print_json({"runs": [run.model_dump(mode="json") for run in runs]})
    asked = {(run.setting.key, run.seed) for run in runs}
    for board, files in published:
        if any((board.setting.key, seed) in asked for seed in board.seeds):
            print_board(board, files, err=as_json)
    if failed := [run for run in runs if run.status == "failed"]:
        say(
            f"\nError: {len(failed)} of {len(runs)} runs failed. HARNESS_DEBUG=1 shows a traceback."
        )
        for error in dict.fromkeys(run.error for run in failed):
            say(f"  {error}")
    return 1 if failed else 0


def _request(seed_count: int, seeds: Sequence[int], **flags: Any) -> Request:
    source = click.get_current_context().get_parameter_source("seed_count")
    if seeds and source is not ParameterSource.DEFAULT:
        raise HarnessError("--seeds and --seed both choose the seeds. Give one of them.")

    from ..protocol import Protocol

    named = ("init", "budget", "rounds", "on", "pool_size", "test_size")
    protocol = Protocol(**{name: flags.pop(name) for name in named})

    from ..grid import Request

    return Request(seeds=seeds or range(seed_count), protocol=protocol, **flags)


def _announce(request: Request, grid: Grid) -> None:
    tasks_by_model: dict[str, dict[str, None]] = {}
    for job in grid.jobs:
        tasks_by_model.setdefault(job.experiment.model.name, {})[job.experiment.task.name] = None
    default = "" if request.models else f" (the default on {grid.device})"
    models = (
        f"Model {name}{default} on {', '.join(tasks)}" for name, tasks in tasks_by_model.items()
    )
    say(f"{'; '.join(models)}: {len(grid.jobs)} run{'s' * (len(grid.jobs) > 1)}.")
    for reason in grid.skipped:
        say(f"Skipping {reason}.")


def _announce_costs(steps: Sequence[Step]) -> None:
    from rich.filesize import decimal

    for (model, task), grouped in groupby(steps, lambda step: (step.model, step.task)):
        its_steps = list(grouped)
        if memory := max(step.memory for step in its_steps):
            time = duration(sum(step.seconds for step in its_steps))
            say(f"{model} on {task} takes roughly {time} and {decimal(memory)} of memory here.")
    seconds: defaultdict[str, float] = defaultdict(float)
    for step in steps:
        if step.distance_seconds:
            seconds[f"{step.distance} on {step.task}"] += step.distance_seconds
    for work, total in seconds.items():
        advice = " A smaller --pool-size takes far less." if total > _ASK_ABOVE_SECONDS else ""
        say(f"Measuring {work} takes roughly {duration(total)} here.{advice}")


def _print_plan(steps: Sequence[Step], err: bool = False) -> None:
    rows = (
        [
            *(step.task, step.model, step.method),
            f"{step.labels[0]:,} → {step.labels[-1]:,}",
            f"{len(step.finished_seeds)} of {len(step.seeds)}",
            str(step.rounds_left),
        ]
        for step in steps
    )
    header = ["Task", "Model", "Acquisition", "Labels", "Seeds done", "Rounds left"]
    print_table(header, rows, right={3, 4, 5}, err=err)
    if seconds := _seconds(steps):
        click.echo(f"Roughly {duration(seconds)}, the acquisitions' own work aside.", err=err)


def _seconds(steps: Sequence[Step]) -> float:
    return sum(step.seconds + step.distance_seconds for step in steps)


def _confirm_if_long(steps: Sequence[Step]) -> None:
    if _seconds(steps) > _ASK_ABOVE_SECONDS:
        _print_plan(steps, err=True)
        if not (sys.stdin.isatty() and click.confirm("Go on?", err=True)):
            raise HarnessError(
                "The defaults add up to over an hour. Add --yes, or name --task and --model."
            )
