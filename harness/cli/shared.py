"""The flags and the kinds of output that several commands have."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
COUNT = click.IntRange(min=1)
SEED = click.IntRange(min=0)

json_flag = click.option(
    "--json", "as_json", is_flag=True, help="Print only JSON on standard output."
)


def experiment_flags(command: F) -> F:
    flags = [
        click.option(
            "--pool-size", type=COUNT, metavar="N", help="Use a fixed sample of the training split."
        ),
        click.option("--test-size", type=COUNT, metavar="N", help="Score on a fixed sample."),
        click.option(
            "--set",
            "assignments",
            multiple=True,
            metavar="PLUGIN.OPTION=VALUE",
            help="Change an option; `harness list` shows them.",
        ),
        click.option(
            "--metric",
            "metrics",
            multiple=True,
            metavar="NAME[,KEY=VALUE]",
            help="Add an `evaluate` metric, from the Hub or a folder.",
        ),
        click.option(
            "--on",
            type=click.Choice(["test", "validation"]),
            default="test",
            help="What to score on. Tune on validation.",
        ),
        click.option(
            "--device",
            type=click.Choice(["auto", "cpu", "cuda", "mps"]),
            default="auto",
            help="auto takes CUDA, then MPS, then the CPU.",
        ),
        click.option("--dry-run", is_flag=True, help="Show the plan, its time and its memory."),
        json_flag,
    ]
    for flag in reversed(flags):
        command = flag(command)
    return command


def example(*commands: str) -> str:
    return "\b\n" + "\n  ".join(["Examples:" if commands[1:] else "Example:", *commands])


def duration(seconds: float) -> str:
    if seconds > 48 * 3600:
        return f"{seconds / (24 * 3600):,.0f} days"
    return f"{seconds / 3600:.1f} hours" if seconds > 3600 else f"{max(1, round(seconds / 60))} min"


def debugging() -> bool:
    return bool(os.environ.get("HARNESS_DEBUG"))


def say(line: str) -> None:
    """A line of progress or a warning, which is no part of the result."""
    print(line, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def output_width(err: bool) -> int:
    return (
        shutil.get_terminal_size().columns if (sys.stderr if err else sys.stdout).isatty() else 1000
    )


def print_table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    right: Container[int] = (),
    err: bool = False,
) -> None:
    """Cells are plain text, and are wrapped only to fit a terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    console = Console(
        stderr=err, width=output_width(err), markup=False, emoji=False, highlight=False
    )
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for at, name in enumerate(header):
        table.add_column(
            name, justify="right" if at in right else "left", no_wrap=at in right, overflow="fold"
        )
    for row in rows:
        table.add_row(*row)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()), err=err)
