"""`harness leaderboard`."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import HarnessError
from .shared import example, json_flag, output_width, print_json, print_table

if TYPE_CHECKING:
    from ..boards.build import Board

_ROOMY = 100  # columns


@click.command(epilog=example("harness leaderboard results"))
@click.argument(
    "folder", metavar="[DIR]", default="results", type=click.Path(file_okay=False, path_type=Path)
)
@json_flag
def leaderboard(folder: Path, as_json: bool) -> None:
    """Rebuild and show the boards of the run records under DIR (results by default)."""
    from ..boards.publish import lock, publish
    from ..store import read_runs, results_folder

    published = []
    if folder.is_dir():
        out = results_folder(folder)
        with lock(out):
            published = publish(read_runs(folder), out)
    if not published:
        raise HarnessError(f"There is no finished run under {folder}. `harness eval` makes some.")
    if as_json:
        print_json({"boards": [board.model_dump(mode="json") for board, _ in published]})
    else:
        for board, files in published:
            print_board(board, files)


def print_board(board: Board, files: Sequence[Path], err: bool = False) -> None:
    from ..boards import wording

    width = output_width(err)

    def show(*lines: str) -> None:
        for line in lines:
            click.echo(
                textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False), err=err
            )

    show(
        "",
        click.style(wording.title(board), bold=True),
        *wording.facts(board),
        *wording.rank_notes(board),
    )
    for metric in board.rankings:
        header, rows = wording.table(board, metric)
        header[1] = f"{wording.heading(board, metric)}\n{header[1]}"
        if width < _ROOMY:
            rows = [
                [*row[:2], *(c.replace(" ± ", "±").replace(" [", "\n[") for c in row[2:])]
                for row in rows
            ]
        show("")
        print_table(header, rows, right=set(range(len(header))) - {1}, err=err)
        show(*wording.metric_notes(board, metric))
    show("", f"Wrote {files[0]}, with {files[1].name} and {files[2].name}.")
