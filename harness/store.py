"""The run store: records under `--out`, each with a lock and, while it runs, a checkpoint."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from .errors import HarnessError
from .files import new_folder, slug, write_atomically
from .provenance import digest, require_unedited
from .records import Run, read_run

BOARD_FILE = "leaderboard.json"


def read_runs(folder: Path) -> list[Run]:
    """Every record under `folder`. Outside `runs/`, a broken file may well be something else."""
    runs = []
    for path in sorted(folder.rglob("*.json")):
        if path.name != BOARD_FILE and all(p[0] != "." for p in path.relative_to(folder).parts):
            try:
                runs.append(read_run(path))
            except HarnessError as error:
                if path.absolute().parent.name == "runs":
                    raise
                logging.getLogger("harness").warning("%s It is left out.", error)
    return [run for run in runs if run]


def results_folder(folder: Path) -> Path:
    """The `--out` that `folder` is in, where it is one task's folder or that task's `runs/`."""
    task = Path(os.path.normpath(folder / "..")) if folder.resolve().name == "runs" else folder
    return Path(os.path.normpath(task / "..")) if any(task.glob("runs/*.json")) else folder


class Slot:
    """Where one run lives. Its name ends in the reuse key."""

    def __init__(self, out: Path, blank: Run) -> None:
        self._blank = blank
        parts = [blank.model, blank.acquisition, blank.distance, f"seed{blank.seed}"]
        self._prefix = "-".join(slug(part) for part in parts if part)
        key = digest(blank.revision, blank.seed, *sorted(blank.extra_metrics.items()))
        self.path = out / slug(blank.task) / "runs" / f"{self._prefix}-{key}.json"
        self._work = self.path.parent / ".work" / key

    def read(self) -> Run:
        """What is stored, or a run with no rounds."""
        return (read_run(self.path) if self.path.exists() else None) or self._blank

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._work.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._work.with_suffix(".lock")):
            yield

    def write(self, run: Run) -> Run:
        require_unedited()
        run = run.model_copy(update={"updated": datetime.now(UTC)})
        write_atomically(self.path, run.model_dump_json().encode() + b"\n")
        keep = None if run.status == "finished" else self.checkpoint(run)
        for stale in self._work.glob("*"):
            if stale != keep:
                shutil.rmtree(stale, ignore_errors=True)
        if keep is None:
            shutil.rmtree(self._work, ignore_errors=True)
        return run

    def reuse(self, run: Run) -> Run:
        """Boards show a method's latest revision, so one that is asked for again becomes that."""
        has_rivals = len(list(self.path.parent.glob(f"{self._prefix}-*.json"))) > 1
        return self.write(run) if has_rivals or self._work.exists() else run

    def checkpoint(self, run: Run) -> Path:
        """The folder for the model after the last round of `run`."""
        return self._work / f"round-{len(run.rounds) - 1}"

    def save_checkpoint(self, run: Run, save: Callable[[Path], None]) -> None:
        with new_folder(self.checkpoint(run)) as draft:
            save(draft)
