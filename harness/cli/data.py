"""`harness data`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..contracts import Task
from ..errors import HarnessError
from ..registry import Registry
from ..terminal import say
from .shared import example, json_flag, print_json, print_table

if TYPE_CHECKING:
    from ..data import Data


@click.group(epilog=example("harness data get java250", "harness data status"))
def data() -> None:
    """Get the tasks' data, and see what is here."""


@data.command(
    epilog=example(
        "harness data get csn-ruby --edition subset",
        "harness data get java250 --from Project_CodeNet_Java250.tar.gz",
    )
)
@click.argument("name", metavar="TASK")
@click.option("--edition", metavar="NAME", help="The official one by default.")
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, path_type=Path),
    help="Take a file or folder in place of a download.",
)
@click.option("--if-missing", is_flag=True, help="Do nothing where the task has data here.")
@json_flag
def get(
    name: str, edition: str | None, source: Path | None, if_missing: bool, as_json: bool
) -> None:
    """Download a task's data, check its content, and keep it in the cache."""
    task = Registry.installed().get(Task, name)

    from .. import download
    from ..data import download_folder, is_available, locate
    from ..progress import DownloadBar

    if if_missing and is_available(task):
        say(f"The data of {task.name} is here already.")
        return
    bar = DownloadBar(task.name)
    try:
        facts = _facts(download.get(task, edition, source, bar), download_folder(task))
    finally:
        bar.close()
    if as_json:
        print_json(facts)
    else:
        click.echo(
            f"{task.name}, {facts['edition']} edition ({_sizes(facts)}), is in {facts['folder']}."
        )
        if task.source:
            click.echo(f"Source: {task.source}. Licence: {task.licence or 'not stated'}.")
    if (used := locate(task)) != download_folder(task):
        say(f"Warning: runs use {used} for as long as it is there.")


@data.command(epilog=example("harness data status"))
@json_flag
def status(as_json: bool) -> int:
    """Show which tasks have data on this machine, and which edition it is."""
    from ..data import advice, is_available, load, locate

    registry, tasks = Registry.installed(), []
    for name in registry.names(Task):
        task = registry.get(Task, name)
        facts: dict[str, Any] = {"name": name, "available": False}
        if not is_available(task):
            facts["advice"] = advice(task)
        else:
            try:
                facts = _facts(load(registry.entry(Task, name)), locate(task))
            except HarnessError as error:
                facts["error"] = str(error)
        tasks.append(facts)
    if as_json:
        print_json({"tasks": tasks})
    else:
        print_table(["Task", "Edition", "Examples", "Where"], map(_row, tasks))
    errors = [facts["error"] for facts in tasks if "error" in facts]
    for message in errors:
        say(f"Error: {message}")
    return 2 if errors else 0


def _facts(loaded: Data, folder: Path | None) -> dict[str, Any]:
    return {
        "name": loaded.task.name,
        "available": True,
        "edition": loaded.edition_name,
        "sizes": {name: len(split) for name, split in loaded.splits.examples.items()},
        "signatures": loaded.splits.signatures,
        "folder": folder and str(folder),
    }


def _sizes(facts: dict[str, Any]) -> str:
    return ", ".join(f"{size:,} {split}" for split, size in facts["sizes"].items())


def _row(facts: dict[str, Any]) -> list[str]:
    if facts["available"]:
        return [facts["name"], facts["edition"], _sizes(facts), facts["folder"] or "built in"]
    return [
        facts["name"],
        "unreadable" if "error" in facts else "not here",
        "",
        facts.get("advice", ""),
    ]
