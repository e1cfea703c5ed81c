"""Writes each task's boards beside its runs."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from filelock import FileLock

from ..files import slug, write_atomically
from ..records import Record, Run
from ..store import BOARD_FILE
from . import curves, markdown
from .build import Board, build_boards


class Leaderboard(Record):
    task: str
    boards: list[Board]


def lock(out: Path) -> FileLock:
    """Held from reading records to writing boards, so that the last writer has seen them all."""
    return FileLock(out / ".boards.lock")


def publish(runs: Iterable[Run], out: Path) -> list[tuple[Board, list[Path]]]:
    """Each board, with its page, its data and its picture."""
    published = []
    for task, grouped in groupby(build_boards(runs), lambda board: board.task):
        boards, folder = list(grouped), out / slug(task)
        folder.mkdir(parents=True, exist_ok=True)
        pictures = [folder / f"curves{f'-{at + 1}' if at else ''}.png" for at in range(len(boards))]
        page, data = folder / "leaderboard.md", folder / BOARD_FILE
        for board, picture in zip(boards, pictures, strict=True):
            write_atomically(picture, curves.picture(board))
            published.append((board, [page, data, picture]))
        write_atomically(
            page, markdown.page(boards, [picture.name for picture in pictures]).encode()
        )
        write_atomically(
            data, Leaderboard(task=task, boards=boards).model_dump_json(indent=1).encode()
        )
    return published
