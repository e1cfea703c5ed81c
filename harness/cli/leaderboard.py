"""`harness leaderboard`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import HarnessError
from .shared import example, json_flag, print_json, print_table

if TYPE_CHECKING:
    from ..boards.build import Board


@click.command(epilog=example("harness leaderboard results"))
@click.argument(
    "folder", metavar="[DIR]", default="results", type=click.Path(file_okay=False, path_type=Path)
)
@json_flag
def leaderboard(folder: Path, as_json: bool) -> None:
    """Rebuild and show the boards of the run records under DIR (results by default)."""
    from ..boards.publish import lock, publish
    from ..store import read_runs

    published = []
    if folder.is_dir():
        with lock(folder):
            published = publish(read_runs(folder), folder)
    if not published:
        raise HarnessError(f"There is no finished run under {folder}. `harness eval` makes some.")
    if as_json:
        print_json({"boards": [board.model_dump(mode="json") for board, _ in published]})
    else:
        for board, files in published:
            print_board(board, files)


def print_board(board: Board, files: Sequence[Path], err: bool = False) -> None:
    from ..boards import wording

    def show(*lines: str) -> None:
        for line in lines:
            click.echo(line, err=err)

    show(
        "",
        click.style(wording.title(board), bold=True),
        *wording.facts(board),
        *wording.rank_notes(board),
    )
    for metric in board.rankings:
        header, rows = wording.table(board, metric)
        header[1] = f"{wording.heading(board, metric)}\n{header[1]}"
        show("")
        print_table(header, rows, right=set(range(len(header))) - {1}, err=err)
        show(*wording.floor_notes(board, metric))
    show("", f"Wrote {files[0]}, with {files[1].name} and {files[2].name}.")
