"""Which records may join a leaderboard, given those that it holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ..boards.build import group
from ..boards.wording import seeds_named
from ..defaults import BASELINE
from ..origins import is_built_in
from ..protocol import SEEDS
from ..records import Origin, Run, read_run
from ..store import is_filed, record_files
from .replay import WORDING, agree

Filed = dict[Path, Run]
RowKey = tuple[str, str, str]


def row_key(run: Run) -> RowKey:
    return run.task, run.setting.key, run.method


def row_name(run: Run) -> str:
    return run.title.rpartition(" · seed")[0]


def held_by(leaderboard: Path, tasks: Iterable[str]) -> Filed:
    """The records of `tasks`, whose names `validate` has found fit for folders."""
    paths = (path for task in sorted({*tasks}) for path in record_files(leaderboard / task))
    return {path: run for path in paths if is_filed(path) and (run := read_run(path))}


@dataclass
class Admission:
    added: list[Run] = field(default_factory=list)
    replaced: list[Path] = field(default_factory=list)
    kept: list[Run] = field(default_factory=list)  # the first run of each row that stays as it is
    refusals: list[str] = field(default_factory=list)


def admit(offered: Sequence[Run], held: Filed) -> Admission:
    admission, rows = Admission(), group(held, lambda path: row_key(held[path]))
    everything = [*held.values(), *offered]
    boards = group(everything, lambda run: run.setting.key)
    for key, row in group(offered, row_key).items():
        paths = rows.get(key, [])
        old = [held[path] for path in paths]
        if old and _stays(old, row):
            admission.kept.append(row[0])
        elif fault := next(_faults(row, old, boards[row[0].setting.key]), None):
            admission.refusals.append(f"{row_name(row[0])}: {fault}")
        else:
            admission.added += row
            admission.replaced += paths
    return admission


def _stays(old: list[Run], new: list[Run]) -> bool:
    """Every `eval` makes a baseline, and many a built-in row, which the leaderboard has already."""
    if all(map(is_built_in, _method_origins(old[0]) + _method_origins(new[0]))):
        return True
    return _picks(old) == _picks(new) and _method_origins(old[0]) == _method_origins(new[0])


def _faults(row: list[Run], old: list[Run], board: list[Run]) -> Iterator[str]:
    first, seeds = row[0], [run.seed for run in row]
    if missing := sorted({*(SEEDS[:1] if first.setting.is_reference else SEEDS)} - {*seeds}):
        yield f"it lacks {seeds_named(missing)}. Run it again, with no --seed or --seeds"
    if len(seeds) > len({*seeds}) or any(_identity(run) != _identity(first) for run in row):
        yield "its records are not one run for each seed, of one revision of its code"
    for origin in first.plugins:
        if not origin.distribution:
            yield f"its {origin.family} is not from an installed package. `harness new` makes one"
    if not all(agree(_essentials(run), _essentials(board[0])) for run in row):
        yield "its setting is not that of the other records of its board"
    if not any(run.method == BASELINE for run in board):
        yield f"its board has no {BASELINE} to compare it with"
    for before, after in zip(
        _method_origins(old[0]) if old else (), _method_origins(first), strict=False
    ):
        if before.distribution != after.distribution:
            yield f"that row belongs to {before.distribution}. Rename your {after.family}"
    if old and not _supersedes(old, row):
        yield (
            "that row is there already, with other results. "
            "Raise your package's version, install it, and run it again"
        )


def _supersedes(old: list[Run], new: list[Run]) -> bool:
    """A later version does. So do the same picks, where they only add a source."""
    pairs = list(zip(_method_origins(old[0]), _method_origins(new[0]), strict=False))
    if any(_version(after) > _version(before) for before, after in pairs if not is_built_in(after)):
        return True
    return _picks(old) == _picks(new) and all(
        before == after or before == after.model_copy(update={"source": None})
        for before, after in pairs
    )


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
