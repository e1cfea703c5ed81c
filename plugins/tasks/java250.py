"""Project CodeNet's Java250, from its archive or from an unpacked copy."""

import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from datasets import ClassLabel, Dataset, Features, Value

import harness

from . import layouts
from .reading import scramble, unix_lines

_PROGRAM = re.compile(r"(?:^|/)(p\d+)/(s\d+)\.java$")
_ONE_TEST_IN = 6  # 250 / 50 a problem


def load(folder: Path) -> dict[str, Dataset]:
    by_problem: dict[str, dict[str, str]] = defaultdict(dict)
    for path, content in _contents(folder):
        if found := _PROGRAM.search(path):
            by_problem[found[1]][found[2]] = unix_lines(content.decode("utf-8-sig", "replace"))
    if not by_problem:
        raise harness.HarnessError("it holds neither Project_CodeNet_Java250.tar.gz nor p*/s*.java")
    problems = sorted(by_problem)
    splits: dict[str, list[tuple[bytes, str, int]]] = {"train": [], "test": []}
    for label, problem in enumerate(problems):
        programs = sorted(
            (scramble(name), code, label) for name, code in by_problem[problem].items()
        )
        held_out = len(programs) // _ONE_TEST_IN
        splits["test"] += programs[:held_out]
        splits["train"] += programs[held_out:]
    features = Features(code=Value("string"), label=ClassLabel(names=problems))
    return {name: _dataset(rows, features) for name, rows in splits.items()}


def _dataset(rows: list[tuple[bytes, str, int]], features: Features) -> Dataset:
    rows.sort()
    return Dataset.from_dict(
        {"code": [r[1] for r in rows], "label": [r[2] for r in rows]}, features
    )


def _contents(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in layouts.java250(folder):
        if path.suffix == ".java":
            yield path.as_posix(), path.read_bytes()
            continue
        try:
            with tarfile.open(path) as archive:
                for member in archive:
                    if member.isfile() and (file := archive.extractfile(member)):
                        yield member.name, file.read()
        except (tarfile.TarError, EOFError, zlib.error):
            raise harness.HarnessError(f"{path.name} is not a whole tar archive") from None
