"""Runs the checks on records, and enters what they find in the ledgers."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..boards.build import group
from ..boards.publish import lock, rebuild
from ..ledger import LEVELS, Finding, Ledger, Level, sha256
from ..records import Run
from ..store import is_filed, results_folder
from .admit import has_built_in_method
from .replay import Replayer, Unavailable, Unreproduced
from .validate import Ineligible, Refused, read_whole, validate


@dataclass(frozen=True)
class Demand:
    level: Level
    best_effort: bool = False  # whether less will do, where this machine cannot check more
    only_new: bool = False
    acquisitions: Collection[str] = ()
    # Anyone can put a built-in's name on other picks, and checking them runs no stranger's code.
    reproduce_built_ins: bool = False


@dataclass(frozen=True)
class Outcome:
    path: Path
    run: Run | None
    level: Level  # what it has earned
    passed: bool
    reason: str | None = None  # why that is less than was asked
    finding: Finding | None = None  # None where there is nothing for a board to show


def verify(
    files: Iterable[Path], named: Collection[Path], demand: Demand, replayer: Replayer
) -> Iterator[Outcome]:
    """A file that is neither `named` nor in a `runs` folder need not be a record."""
    ledger = cache(Ledger)
    for path in files:
        try:
            stored, run = read_whole(path)
            if run is None and (is_filed(path) or path in named):
                raise Refused("it is no run record")
        except Refused as error:
            yield Outcome(path, None, "refused", False, str(error))
            continue
        if run is None or (demand.acquisitions and run.acquisition not in demand.acquisitions):
            continue
        held = demand.only_new and is_filed(path) and ledger(path.parent).find(path.name, stored)
        if not held or LEVELS.index("refused") < LEVELS.index(held.level) < LEVELS.index(
            demand.level
        ):
            yield _check(path, run, sha256(stored), demand, replayer)


def _check(path: Path, run: Run, digest: str, demand: Demand, replayer: Replayer) -> Outcome:
    is_ours = demand.reproduce_built_ins and demand.level == "replayed" and has_built_in_method(run)
    try:
        validate(run)
        level, shown, shortfall = _highest(run, "reproduced" if is_ours else demand.level, replayer)
    except Ineligible as error:  # its own board, among a user's results, may well stand
        return Outcome(path, run, "refused", False, str(error))
    except Refused as error:
        return Outcome(
            path, run, "refused", False, str(error), Finding(sha256=digest, level="refused")
        )
    finding = Finding(
        sha256=digest,
        level=level,
        scores=None if shown.rounds == run.rounds else [each.metrics for each in shown.rounds],
        setting=None if shown.setting == run.setting else shown.setting,
        plugins=None if shown.plugins == run.plugins else shown.plugins,
    )
    if not shortfall:
        return Outcome(path, run, level, True, None, finding)
    if is_ours and level == "replayed":
        reason = (
            f"{shortfall}. A built-in's row must be reproduced: leave it out, with submit --acq"
        )
        return Outcome(path, run, level, False, reason, finding)
    forgiven = demand.best_effort and isinstance(shortfall, Unavailable)
    return Outcome(path, run, level, forgiven, str(shortfall), finding)


def _highest(run: Run, wanted: Level, replayer: Replayer) -> tuple[Level, Run, Exception | None]:
    """The level that a valid record earns, how it is to be shown, and why it earns no more."""
    shortfall = None
    checks: dict[Level, Callable[[Run], Run]] = {
        "reproduced": replayer.reproduce,
        "replayed": replayer.replay,
    }
    for level, check in checks.items():
        if LEVELS.index(level) <= LEVELS.index(wanted):
            try:
                return level, check(run), shortfall
            except (Unavailable, Unreproduced) as error:
                shortfall = shortfall or error
    return "validated", run, shortfall


def enter(outcomes: Iterable[Outcome]) -> list[Path]:
    """Into the ledgers, and so onto the boards, whose pages it gives."""
    pages = []
    filed = (outcome for outcome in outcomes if is_filed(outcome.path))
    for folder, some in group(filed, lambda outcome: outcome.path.parent).items():
        task = folder.resolve().parent.name
        its = (each for each in some if each.run and each.run.task == task)
        if not (findings := {each.path.name: each.finding for each in its if each.finding}):
            continue
        with lock(out := results_folder(folder)):
            ledger = Ledger(folder)
            for name, finding in findings.items():
                ledger.enter(name, finding)
            ledger.write()
            if all(each.run for each in some):
                pages += [files[0] for _, files in rebuild(out, [task])]
    return list(dict.fromkeys(pages))
