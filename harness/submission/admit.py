"""Which records may join a leaderboard, given those that it holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ..boards.build import group
from ..boards.wording import seeds_named
from ..defaults import BASELINE
from ..ledger import level_of
from ..origins import is_built_in
from ..protocol import SEEDS
from ..records import Origin, Run
from ..store import stored_runs
from .replay import WORDING, agree

Filed = dict[Path, Run]
RowKey = tuple[str, str, str]


def row_key(run: Run) -> RowKey:
    return run.task, run.setting.key, run.method


def has_built_in_method(run: Run) -> bool:
    return all(map(is_built_in, _method_origins(run)))


def held_by(leaderboard: Path, tasks: Iterable[str]) -> Filed:
    """The records of `tasks`, whose names `validate` has found fit for folders."""
    folders = (leaderboard / task / "runs" for task in sorted({*tasks}))
    return {path: run for folder in folders for path, run in stored_runs(folder)}


@dataclass
class Admission:
    added: list[Run] = field(default_factory=list)
    replaced: list[Path] = field(default_factory=list)
    kept: list[Run] = field(default_factory=list)  # the first run of each row that stays as it is
    refusals: list[str] = field(default_factory=list)


def admit(offered: Sequence[Run], held: Filed) -> Admission:
    admission, rows = Admission(), group(held, lambda path: row_key(held[path]))
    standing = [run for run in held.values() if level_of(run) != "refused"]
    boards = group([*standing, *offered], lambda run: run.setting.key)
    for key, row in group(offered, row_key).items():
        paths = rows.get(key, [])
        old = [held[path] for path in paths]
        if "refused" in map(level_of, old):
            old = []
        faults = chain(_faults(row, boards[row[0].setting.key]), _faults_in_replacing(old, row))
        if old and _stays(old, row):
            admission.kept.append(row[0])
        elif fault := next(faults, None):
            admission.refusals.append(f"{row[0].row_name}: {fault}")
        else:
            admission.added += row
            admission.replaced += paths
    return admission


def _stays(old: list[Run], new: list[Run]) -> bool:
    """Every `eval` makes a baseline, and many a built-in row, which the leaderboard has already."""
    if _is_same_work(old, new):
        pairs = zip(old[0].plugins, new[0].plugins, strict=True)
        return all(after.source in (None, before.source) for before, after in pairs)
    return has_built_in_method(old[0]) and has_built_in_method(new[0])


def _faults(row: list[Run], board: list[Run]) -> Iterator[str]:
    first, seeds = row[0], [run.seed for run in row]
    if missing := sorted({*(SEEDS[:1] if first.setting.is_reference else SEEDS)} - {*seeds}):
        yield f"it lacks {seeds_named(missing)}. Run it again, with no --seed or --seeds"
    if len(seeds) > len({*seeds}) or any(_identity(run) != _identity(first) for run in row):
        yield "its records are not one run for each seed, of one revision of its code"
    if not all(agree(_essentials(run), _essentials(board[0])) for run in row):
        yield "its setting is not that of the other records of its board"
    if not any(run.method == BASELINE for run in board):
        yield f"its board has no {BASELINE} to compare it with"


def _faults_in_replacing(old: list[Run], new: list[Run]) -> Iterator[str]:
    """A later version may. So may the same work, with another source."""
    if not old or _is_same_work(old, new):
        return
    pairs = list(zip(_method_origins(old[0]), _method_origins(new[0]), strict=False))
    for before, after in pairs:
        if before.distribution != after.distribution:
            yield f"that row belongs to {before.distribution}. Rename your {after.family}"
    if not any(_version(b) > _version(a) for a, b in pairs if not is_built_in(b)):
        yield (
            "that row is there already, with other results. "
            "Raise your package's version, install it, and run it again"
        )


def _is_same_work(old: list[Run], new: list[Run]) -> bool:
    releases = [[(o.distribution, o.version) for o in row[0].plugins] for row in (old, new)]
    return _picks(old) == _picks(new) and releases[0] == releases[1]


def _method_origins(run: Run) -> list[Origin]:
    return [each for each in run.plugins if each.family in ("acquisition", "distance")]


def _version(origin: Origin) -> Version:
    try:
        return Version(origin.version or "0")
    except InvalidVersion:
        return Version("0")


def _picks(row: list[Run]) -> dict[int, list[list[int]]]:
    return {run.seed: run.picks for run in row}


def _identity(run: Run) -> tuple[object, ...]:
    return run.revision, run.plugins, run.options


def _essentials(run: Run) -> dict[str, object]:
    return {"task": run.task, "model": run.model} | run.setting.model_dump(exclude=WORDING)
