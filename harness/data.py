"""Finds a task's data, loads it through the cache, and tells which edition it is."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from .contracts import Edition, Task, resolve
from .errors import HarnessError
from .files import cache_folder, cached, slug
from .guard import blame
from .provenance import code_digest, digest
from .registry import Entry
from .splits import Splits, convert, read, write


@dataclass(frozen=True)
class Data:
    task: Task
    splits: Splits
    flags: list[str] | None = None  # those that name a user's own data

    @property
    def edition(self) -> Edition | None:
        return next((known for known in self.task.editions if not self.mismatch(known)), None)

    @property
    def edition_name(self) -> str:
        return self.edition.name if self.edition else "unknown"

    @property
    def how_to_get(self) -> str | None:
        """None where outsiders cannot get this edition."""
        if self.edition and self.edition.built_in:
            return "needs no download"
        if self.edition and self.edition.downloadable:
            return get_command(self.task, self.edition)
        if self.edition and self.edition.page:
            return f"from {self.edition.page}"
        return None

    def mismatch(self, edition: Edition) -> str | None:
        """How this data differs from `edition`."""
        if self.splits.edition not in (None, edition.name):
            return "it lacks that edition's content"
        for split, size in edition.sizes.items():
            if (found := len(self.splits.examples.get(split, ()))) != size:
                return f"its {split} split has {found:,} examples, not {size:,}"
        for split, signature in edition.signatures.items():
            if self.splits.signatures.get(split) != signature:
                return f"the content of its {split} split differs"
        return None


def get_command(task: Task, edition: Edition | None = None) -> str:
    chosen = (
        "" if edition in (None, *task.editions[:1]) else f" --edition {edition and edition.name}"
    )
    return f"harness data get {task.name}{chosen}"


def by_hand(task: Task, edition: Edition) -> str:
    first = f"Download it from {edition.page}, and" if edition.page else "If you have the files,"
    return f"{first} run `{get_command(task)} --from PATH`"


def advice(task: Task) -> str:
    """How to get the data of a task that has none here."""
    if task.editions and task.editions[0].downloadable:
        return f"Get it with `{get_command(task)}`"
    if task.editions and task.editions[0].page:
        return by_hand(task, task.editions[0])
    if task.folder and Path(task.folder).is_absolute():
        return f"Put it in {task.folder}"
    return f"Set HARNESS_DATA to a folder that holds {task.folder}/"


def download_folder(task: Task) -> Path:
    """Tasks that read one folder share one copy."""
    return cache_folder() / "downloads" / slug(task.folder or task.name)


def locate(task: Task) -> Path | None:
    """The folder with this task's files: under HARNESS_DATA, or else what `data get` stored."""
    if task.folder is None:
        return None
    places = [download_folder(task)]
    if Path(task.folder).is_absolute():
        places.insert(0, Path(task.folder))
    elif root := os.environ.get("HARNESS_DATA"):
        if not Path(root).expanduser().is_dir():
            raise HarnessError(
                f"HARNESS_DATA is '{root}', which is no folder. Correct or unset it."
            )
        places.insert(0, Path(root).expanduser() / task.folder)
    return next((place for place in places if place.is_dir()), None)


def is_available(task: Task) -> bool:
    return task.folder is None or locate(task) is not None


def source_files(task: Task, folder: Path | None) -> list[Path]:
    files: Iterable[Path] = ()
    if task.files:
        with blame(task):
            files = list(resolve(task.files)(folder))
    elif folder:
        files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(files)


def load(entry: Entry) -> Data:
    task = cast(Task, entry.plugin)
    if not is_available(task):
        raise HarnessError(f"The data of {task.name} is not on this machine. {advice(task)}.")
    folder = locate(task)
    stats = [(path, path.stat()) for path in source_files(task, folder)]
    stamps = [(str(p.resolve()), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for p, s in stats]
    key = digest(task.name, stamps, code_digest(entry))
    return Data(task, cached(f"splits/{key}", lambda: parse(task, folder), write, read))


def parse(task: Task, folder: Path | None) -> Splits:
    import datasets

    datasets.disable_progress_bars()
    with blame(f"{task}, reading {folder}" if folder else task):
        return convert(task, resolve(task.load)(folder))
