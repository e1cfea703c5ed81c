"""Runs the checks on records, and enters what they find in the ledgers."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..boards.build import group
from ..boards.publish import lock, rebuild
from ..ledger import LEVELS, Finding, Ledger, Level, sha256
from ..records import Run
from ..scoring import Metrics
from ..store import is_filed, results_folder
from .replay import Replayer, Unavailable, Unreproduced
from .validate import Ineligible, Refused, read_whole, validate


@dataclass(frozen=True)
class Outcome:
    path: Path
    title: str  # the run's, or the file's where it holds none
    level: Level  # what it has earned
    reason: str | None = None  # why that is less than was asked
    is_available: bool = True  # whether this machine could run the check
    finding: Finding | None = None  # None where there is nothing for a board to show
    is_readable: bool = True


def verify(
    files: Iterable[Path],
    named: Collection[Path],
    level: Level,
    replayer: Replayer,
    only_new: bool = False,
    acquisitions: Collection[str] = (),
) -> Iterator[Outcome]:
    """A file that is neither `named` nor in a `runs` folder need not be a record."""
    ledger = cache(Ledger)
    for path in files:
        try:
            stored, run = read_whole(path)
            if run is None and (is_filed(path) or path in named):
                raise Refused("it is no run record")
        except Refused as error:
            yield Outcome(path, str(path), "refused", str(error), is_readable=False)
            continue
        if run is None:
            continue
        held = only_new and is_filed(path) and ledger(path.parent).find(path.name, stored)
        is_due = not held or LEVELS.index(held.level) < LEVELS.index(level)
        if is_due and (not acquisitions or run.acquisition in acquisitions):
            yield _check(path, run, sha256(stored), level, replayer)


def _check(path: Path, run: Run, digest: str, level: Level, replayer: Replayer) -> Outcome:
    def outcome(
        earned: Level, reason: Exception | None = None, scores: list[Metrics] | None = None
    ) -> Outcome:
        finding = Finding(sha256=digest, level=earned, scores=scores)
        available = not isinstance(reason, Unavailable) or isinstance(reason, Unreproduced)
        return Outcome(path, run.title, earned, str(reason) if reason else None, available, finding)

    shortfall = None
    try:
        validate(run)
        checks = {"reproduced": replayer.reproduce, "replayed": replayer.replay}
        for tried in LEVELS[LEVELS.index(level) : LEVELS.index("validated") : -1]:
            try:
                return outcome(tried, shortfall, checks[tried](run))
            except Unavailable as error:
                shortfall = shortfall or error
        return outcome("validated", shortfall)
    except Ineligible as error:
        return replace(outcome("refused", error), finding=None)  # its own board may well stand
    except Refused as error:
        return outcome("refused", error)


def enter(outcomes: Iterable[Outcome]) -> list[Path]:
    """Into the ledgers, and so onto the boards, whose pages it gives."""
    pages = []
    filed = (outcome for outcome in outcomes if is_filed(outcome.path))
    for folder, some in group(filed, lambda outcome: outcome.path.parent).items():
        if not (findings := {each.path.name: each.finding for each in some if each.finding}):
            continue
        with lock(out := results_folder(folder)):
            ledger = Ledger(folder)
            for name, finding in findings.items():
                ledger.enter(name, finding)
            ledger.write()
            if all(each.is_readable for each in some):
                pages += [files[0] for _, files in rebuild(out, [folder.resolve().parent.name])]
    return list(dict.fromkeys(pages))
