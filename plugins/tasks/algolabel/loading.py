"""The three tasks' data, on one split by problem."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset

import harness

from ..layouts import ALGOLABEL
from ..reading import find, scramble
from . import SECTIONS, TAGS
from .problems import Problem, Solution, read
from .stratify import stratify
from .versions import families

SHARES = {"train": 0.7, "validation": 0.15, "test": 0.15}
_EASY_BELOW, _MEDIUM_UP_TO = 1200, 1500
# The official file has no published checksum, and is known by its judges and its size.
_OFFICIAL_SOURCES, _OFFICIAL_PROBLEMS = {"codeforces", "kattis", "uva", "infoarena"}, 13_000

Row = dict[str, Any]


def load_text(folder: Path) -> dict[str, Any]:
    return _load(folder, lambda problem: filter(None, [_text(problem)]))


def load_code(folder: Path) -> dict[str, Any]:
    return _load(folder, lambda problem: map(_code, problem.solutions))


def load_dual(folder: Path) -> dict[str, Any]:
    def rows(problem: Problem) -> Iterator[Row]:
        if (text := _text(problem)) and problem.solutions:
            yield text | _code(problem.solutions[0])

    return _load(folder, rows)


def assign(problems: Sequence[Problem]) -> tuple[list[str | None], np.ndarray]:
    """Each problem's split and family. One with no label is left out if its family is held out."""
    family = families(problems)
    labels = np.array([problem.labels for problem in problems]).reshape(-1, len(TAGS))
    ratings = np.array([problem.rating or 0 for problem in problems])
    levels = np.digitize(ratings, [_EASY_BELOW, _MEDIUM_UP_TO + 1])[:, None] == np.arange(3)
    has_code = np.array([bool(problem.solutions) for problem in problems])[:, None]
    labelled = labels.sum(axis=1) > 0
    # With the last strata, the code and dual tasks are as even as the text task.
    strata = np.hstack([labels, levels, labels * has_code, levels * has_code]) * labelled[:, None]
    counts = np.zeros((len(problems), strata.shape[1]), np.int64)
    np.add.at(counts, family, strata)
    counts[family[labelled & (ratings == 0)]] = 0  # which leaves them in train
    splits = np.array([*SHARES])[stratify(counts, [*SHARES.values()])][family].tolist()
    return [
        split if has_label else "unlabelled" if split == "train" else None
        for split, has_label in zip(splits, labelled, strict=True)
    ], family


def _load(folder: Path, rows_of: Callable[[Problem], Iterator[Row]]) -> dict[str, Any]:
    if not (problems := read(find(folder, ALGOLABEL))):
        raise harness.HarnessError(f"{ALGOLABEL} holds no problem")
    rows: dict[str, list[Row]] = {split: [] for split in (*SHARES, "unlabelled")}
    for problem, split, family in zip(problems, *assign(problems), strict=True):
        for row in rows_of(problem) if split else ():
            rows[split or ""].append(row | {"label": problem.labels, "group": int(family)})
    if empty := [split for split in SHARES if not rows[split]]:
        raise harness.HarnessError(
            f"too few problems have `tags`, `difficulty` and this task's inputs to fill {empty[0]}"
        )
    sources = {problem.source.lower() for problem in problems}
    official = sources >= _OFFICIAL_SOURCES and len(problems) >= _OFFICIAL_PROBLEMS
    splits = {split: _dataset(some) for split, some in rows.items() if some}
    return {**splits, "edition": "official" if official else "stand-in"}


def _text(problem: Problem) -> Row | None:
    sections = {section: getattr(problem, section) for section in SECTIONS}
    return sections if problem.statement.strip() else None


def _code(solution: Solution) -> Row:
    return {"code": solution.code, "code_vectors": solution.safe}


def _dataset(rows: list[Row]) -> Dataset:
    """A problem's solutions are scattered, so that a row's neighbours say nothing of its label."""
    rows = sorted(rows, key=lambda row: scramble("".join(row.get("code", "").split())))
    columns: dict[str, Any] = {name: [row[name] for row in rows] for name in rows[0]}
    matrices = columns.pop("code_vectors", [])
    if any(matrix is not None for matrix in matrices):
        lists = [[] if matrix is None else list(matrix) for matrix in matrices]
        columns["code_vectors"] = pa.array(lists, pa.list_(pa.list_(pa.float32())))
    return Dataset(pa.table(columns))
