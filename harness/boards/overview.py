"""Every method across the fixed protocol's boards. Nothing is averaged over a missing run."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean

from ..ledger import LEVELS, Level
from ..records import Record
from . import wording
from .build import group
from .ranking import DIGITS
from .shape import Board, Gain, Row

LEGEND = (
    "A task's cell is the rank there and, in brackets, the difference in AULC from random. "
    "A mean rank is given only for a method that is ranked on every task of its table. "
    "Beats random counts the tasks on which the 95% interval of that difference favours it."
)


class Cell(Record):
    rank: int
    gain: Gain | None


class Standing(Record):
    method: str
    mean_rank: float | None  # None where it lacks a task
    beats_baseline: int  # tasks
    level: Level  # the lowest of its rows'
    cells: dict[str, Cell]  # by task


class Overview(Record):
    """One model on one sort of task: few methods suit both classification and generation."""

    title: str
    editions: dict[str, str]  # by task
    standings: list[Standing]


def overviews(boards: Iterable[Board]) -> list[Overview]:
    ranked = (board for board in boards if board.is_fixed and board.rows[0].rank)
    return [_overview(title, some) for title, some in sorted(group(ranked, _title).items())]


def table(overview: Overview) -> wording.Table:
    def cell(standing: Standing, task: str) -> str:
        if not (found := standing.cells.get(task)):
            return wording.NOTHING
        return f"{found.rank} ({found.gain.mean:+z.2f})" if found.gain else str(found.rank)

    tasks = overview.editions
    header = ["Mean\nrank", "Acquisition", "Beats\nrandom", *tasks, "Checked"]
    rows = [
        [
            wording.NOTHING if each.mean_rank is None else f"{each.mean_rank:.1f}",
            each.method,
            f"{each.beats_baseline} of {len(each.cells)}",
            *(cell(each, task) for task in tasks),
            each.level,
        ]
        for each in overview.standings
    ]
    checked = any(each.level != "unchecked" for each in overview.standings)
    return (header, rows) if checked else wording.without((header, rows), -1)


def editions(overview: Overview) -> str:
    return f"Editions: {'; '.join(f'{task}, {name}' for task, name in overview.editions.items())}."


def _title(board: Board) -> str:
    sort = "Generation" if board.setting.kind == "generation" else "Classification"
    return f"{sort} with {wording.model(board)}"


def _overview(title: str, boards: list[Board]) -> Overview:
    # Anyone can invent a board that nobody can replay, and it would void every mean rank.
    boards = [board for board in boards if board.is_replayed] or boards
    # Of a task's boards on several editions or versions, the fullest speaks for it.
    fullest = [
        max(some, key=lambda board: sum(row.rank is not None for row in board.rows))
        for some in group(boards, lambda board: board.task).values()
    ]
    entries = [(board, row) for board in fullest for row in board.rows if row.rank]
    by_method = group(entries, lambda entry: entry[1].method)
    standings = [_standing(method, found, len(fullest)) for method, found in by_method.items()]
    places = Counter[str]()  # in the boards' lists, to order methods whose ranks tie
    for board in fullest:
        places.update({row.method: at for at, row in enumerate(board.rows)})
    standings.sort(
        key=lambda s: (
            *(s.mean_rank is None, s.mean_rank, -s.beats_baseline),
            *(-len(s.cells), places[s.method], s.method),
        )
    )
    named = {
        board.task: board.setting.edition + ("" if board.setting.how_to_get else " (illustrative)")
        for board in fullest
    }
    return Overview(title=title, editions=named, standings=standings)


def _standing(method: str, found: list[tuple[Board, Row]], task_count: int) -> Standing:
    cells = {board.task: Cell(rank=row.rank, gain=row.gain) for board, row in found if row.rank}
    mean_rank = round(fmean(cell.rank for cell in cells.values()), DIGITS)
    return Standing(
        method=method,
        mean_rank=mean_rank if len(cells) == task_count else None,
        beats_baseline=sum(_beats_baseline(board, row.gain) for board, row in found),
        level=min((row.level for _, row in found), key=LEVELS.index),
        cells=cells,
    )


def _beats_baseline(board: Board, gain: Gain | None) -> bool:
    if gain is None or gain.low is None or gain.high is None:
        return False
    upwards = board.setting.higher_is_better[board.setting.primary_metric]
    return gain.low > 0 if upwards else gain.high < 0
