"""What `verify` has found of a task's records. It is kept beside them, and never in them."""

import hashlib
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import ValidationError

from .errors import HarnessError
from .files import write_atomically
from .records import Origin, Record, Run, Setting

LEDGER_FILE = "verified.json"
Level = Literal["refused", "unchecked", "validated", "replayed", "reproduced"]
LEVELS: tuple[Level, ...] = get_args(Level)  # from the lowest


class Finding(Record):
    sha256: str  # of the record, so an edit loses the level
    level: Level
    # What a replay gave, where the record rounds or words it otherwise. Boards show these.
    scores: list[dict[str, float]] | None = None  # by round
    setting: Setting | None = None
    plugins: list[Origin] | None = None


class Checked(Run):
    """A record as boards see it. Only `Ledger.apply` makes one, so no file can set its level."""

    level: Level


class _Stored(Record):
    format: Literal[1]
    records: dict[str, Finding]  # by file name


def level_of(run: Run) -> Level:
    return run.level if isinstance(run, Checked) else "unchecked"


def is_replayed(level: Level) -> bool:
    return LEVELS.index(level) >= LEVELS.index("replayed")


def sha256(record: bytes) -> str:
    return hashlib.sha256(record.strip()).hexdigest()  # git may change the last line's end


class Ledger:
    """That of the records in `runs`, a task's folder of them."""

    def __init__(self, runs: Path) -> None:
        self._runs, self._path = runs, runs.absolute().parent / LEDGER_FILE
        self._findings: dict[str, Finding] = {}
        if self._path.exists():
            try:
                self._findings = dict(_Stored.model_validate_json(self._path.read_bytes()).records)
            except ValidationError:
                raise HarnessError(
                    f"{self._path} is damaged. Delete it, and run `harness verify` again."
                ) from None

    def find(self, name: str, record: bytes) -> Finding | None:
        finding = self._findings.get(name)
        return finding if finding and finding.sha256 == sha256(record) else None

    def apply(self, name: str, record: bytes, run: Run) -> Run:
        if not (finding := self.find(name, record)):
            return run
        rounds = run.rounds
        if finding.scores:
            both = zip(rounds, finding.scores, strict=True)
            rounds = [round_.model_copy(update={"metrics": scores}) for round_, scores in both]
        fields: dict[str, Any] = vars(run) | {"rounds": rounds, "level": finding.level}
        fields |= {
            "setting": finding.setting or run.setting,
            "plugins": finding.plugins or run.plugins,
        }
        return Checked.model_construct(**fields)

    def enter(self, name: str, new: Finding) -> None:
        """A lower check takes no level away, and only a replay lifts a refusal."""
        old = self._findings.get(name)
        if old and old.sha256 == new.sha256 and new.level != "refused":
            held = "validated" if old.level == "refused" else old.level
            if LEVELS.index(new.level) <= LEVELS.index(held):
                return
        self._findings[name] = new

    def write(self) -> None:
        """The caller has held the boards' lock since it read this."""
        kept = {
            n: found for n, found in sorted(self._findings.items()) if (self._runs / n).exists()
        }
        stored = _Stored(format=1, records=kept).model_dump_json(indent=1, exclude_defaults=True)
        write_atomically(self._path, stored.encode() + b"\n")
