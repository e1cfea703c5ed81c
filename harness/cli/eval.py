"""`harness eval`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..contracts import FEATURES
from ..errors import HarnessError
from ..terminal import duration, say
from .leaderboard import print_board
from .shared import (
    COUNT,
    SEED,
    data_flags,
    debugging,
    example,
    experiment_flags,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from ..evaluation import Evaluation
    from ..grid import Request
    from ..registry import Registry

_DESCRIBING = ("input", "label", "unlabelled", "kind", "positive", "paired", "language")
_OF_OWN_DATA = ("data", "labels", "group", "test_data", *_DESCRIBING)


@click.command(
    "eval",
    epilog=example(
        "harness eval --acq coreset --distance bleu",
        "harness eval --task java250 --acq margin --acq kcenter --seed 0",
        "harness eval --data reviews.csv --input code --label verdict --acq all",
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
@data_flags(required=False)
@click.option("--group", metavar="COLUMN", help="Rows that share it stay on one side of the split.")
@click.option("--test-data", metavar="FILE", help="Score on this, and not on a fifth of --data.")
@experiment_flags
@click.option("--yes", "-y", is_flag=True, help="Do not ask before a long grid.")
def evaluate(out: Path, dry_run: bool, yes: bool, as_json: bool, **flags: Any) -> int:
    """Run acquisitions under the protocol, and write a leaderboard for each task.

    --acq, --task, --model, --distance, --feature and --seed repeat, and make a grid. The random
    baseline is always added. Finished runs are reused, and stopped ones go on.
    """
    own = {name: flags.pop(name) for name in _OF_OWN_DATA}
    request = _request(**flags)

    from ..evaluation import Evaluation
    from ..registry import Registry

    registry = Registry.installed()
    evaluation = Evaluation(registry, _with_data(registry, request, own, out), out)
    for line in evaluation.announcements():
        say(line)
    if dry_run:
        if as_json:
            print_plan_json(evaluation)
        else:
            _print_plan(evaluation)
        evaluation.require_room()
        return 0
    if evaluation.is_long_by_default and not yes:
        _confirm(evaluation)
    runs = evaluation.run(keep_going=not debugging(), progress=True)

    from ..boards.publish import rebuild

    published = rebuild(out, evaluation.tasks)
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


def _with_data(registry: Registry, request: Request, flags: dict[str, Any], out: Path) -> Request:
    source = click.get_current_context().get_parameter_source
    given = [n for n in (*flags, "init", "budget") if source(n) is not ParameterSource.DEFAULT]
    if not flags["data"]:
        for name in (name for name in given if name in flags):
            raise HarnessError(f"--{name.replace('_', '-')} is for your own data. Add --data FILE.")
        return request

    from ..own.layout import Layout
    from ..own.task import OwnData, with_own_data
    from ..own.writers import require_outside

    require_outside(out, flags["data"])
    described: Any = {name: flags[name] for name in _DESCRIBING}
    files = flags["labels"], flags["test_data"]
    own = OwnData(flags["data"], Layout.of(described), *files, flags["group"], given)
    return with_own_data(registry, request, own, say)


def print_plan_json(evaluation: Evaluation) -> None:
    steps = [asdict(step) for step in evaluation.steps]
    print_json({"plan": steps, "skipped": evaluation.grid.skipped})


def _print_plan(evaluation: Evaluation, err: bool = False) -> None:
    rows = (
        [
            *(step.task, step.model, step.method),
            f"{step.labels[0]:,} → {step.labels[-1]:,}",
            f"{len(step.finished_seeds)} of {len(step.seeds)}",
            str(step.rounds_left),
        ]
        for step in evaluation.steps
    )
    header = ["Task", "Model", "Acquisition", "Labels", "Seeds done", "Rounds left"]
    print_table(header, rows, right={3, 4, 5}, err=err)
    if seconds := evaluation.seconds:
        click.echo(f"Roughly {duration(seconds)}, the acquisitions' own work aside.", err=err)


def _confirm(evaluation: Evaluation) -> None:
    _print_plan(evaluation, err=True)
    if not (sys.stdin.isatty() and click.confirm("Go on?", err=True)):
        raise HarnessError(
            "The defaults add up to over an hour. Add --yes, or name --task and --model."
        )
