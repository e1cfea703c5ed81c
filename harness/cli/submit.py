"""`harness submit`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..registry import Registry
from ..terminal import counted, inert, say
from .shared import FOLDER, example, json_flag, print_json

if TYPE_CHECKING:
    from ..records import Run


@click.command(
    epilog=example(
        "harness submit results",
        "harness submit results --acq mine --source git+https://example.org/mine@v0.1.0",
    )
)
@click.argument(
    "results", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--to", type=FOLDER, default="leaderboard", help="The leaderboard's folder.")
@click.option("--task", "tasks", multiple=True, metavar="NAME", help="Submit only this task.")
@click.option("--acq", "acquisitions", multiple=True, metavar="NAME", help="Submit only this one.")
@click.option("--source", metavar="URL", help="Where others can get your plugin's package.")
@json_flag
def submit(
    results: Path,
    to: Path,
    tasks: Sequence[str],
    acquisitions: Sequence[str],
    source: str | None,
    as_json: bool,
) -> None:
    """Copy the complete rows under DIR into the leaderboard, and show the steps of a pull request.

    A row is five seeds on the fixed protocol. Nothing is copied unless every row is whole.
    """
    from ..store import place_of
    from ..submission import submit as copying

    done = copying.submit(results, to, tasks, acquisitions, source)
    added, kept = done.admission.added, done.admission.kept
    for reason in done.left_out:
        say(f"Leaving out {reason}.")
    for warning in dict.fromkeys(_warnings(added)):
        say(f"Warning: {warning}")
    if as_json:
        files = {"added": [to / place_of(run) for run in added], "removed": done.admission.replaced}
        print_json({name: list(map(str, paths)) for name, paths in files.items()})
        return
    lines = [f"Kept {run.row_name}, which is there already." for run in kept]
    lines += [f"Added {name}." for name in dict.fromkeys(run.row_name for run in added)]
    click.echo(inert("\n".join([*lines, *(_steps(added, to) if added else ())])))


def _warnings(added: Sequence[Run]) -> Iterator[str]:
    from ..origins import installed_origin, is_built_in

    registry = Registry.installed()
    for origin in dict.fromkeys(o for run in added for o in run.plugins if not is_built_in(o)):
        if not origin.source:
            yield (
                f"{origin.distribution} has no public source, so nobody else can reproduce its "
                "rows. Once it has one, submit again with --source."
            )
        if (now := installed_origin(registry, origin)) and now.code != origin.code:
            yield f"{origin.distribution} has been edited since these runs, and may pick others."


def _steps(added: Sequence[Run], leaderboard: Path) -> Iterator[str]:
    from ..defaults import BASELINE
    from ..files import slug

    names = dict.fromkeys(run.acquisition for run in added if run.acquisition != BASELINE)
    subject = " and ".join(names) if 0 < len(names) < 3 else counted(len(added), "run")
    branch = f"add-{slug(subject).replace('_', '-')}"
    folders = dict.fromkeys(str(leaderboard / run.task / "runs") for run in added)
    yield f"\n{counted(len(added), 'record')} went into {leaderboard}. In your fork's clone, run:\n"
    for command in (
        ["harness", "verify", str(leaderboard), "--new"],
        ["git", "switch", "--create", branch],
        ["git", "add", "--all", *folders],
        ["git", "commit", "--message", f"Add {subject} to the leaderboard"],
        ["git", "stash", "--include-untracked", "--", str(leaderboard)],  # the local boards
        ["git", "push", "--set-upstream", "origin", branch],
    ):
        yield f"  {shlex.join(command)}"
    yield "\nThen open a pull request. It holds only records: CI checks them and builds the rest."
