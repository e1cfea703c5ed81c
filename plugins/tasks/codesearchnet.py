"""CodeSearchNet's summaries, in CodeXGLUE's format."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import datasets
from datasets import Dataset
from pydantic import BaseModel

from .layouts import SUMMARIES
from .reading import find, records, scramble, unix_lines

HUB_NAME = "google/code_x_glue_ct_code_to_text"
_SUBSET_SIZES = {"test": 400, "validation": 200}
_SUBSET_LARGEST_REPOSITORY = 40


class Record(BaseModel):
    code_tokens: list[str]
    docstring_tokens: list[str]


def load(folder: Path) -> dict[str, Dataset]:
    return {split: _read(find(folder, name)) for split, name in SUMMARIES.items()}


def _read(path: Path) -> Dataset:
    listed = ((record.code_tokens, record.docstring_tokens) for record in records(path, Record))
    rows = [[unix_lines(" ".join(tokens)) for tokens in row] for row in listed]
    rows.sort(key=lambda row: scramble("\0".join(row)))
    return Dataset.from_dict({"code": [row[0] for row in rows], "label": [row[1] for row in rows]})


def fetch_ruby(folder: Path) -> None:
    with _from_hub("ruby", folder) as splits:
        _write(splits, folder)


def fetch_javascript(folder: Path) -> None:
    with _from_hub("javascript", folder) as splits:
        _write(splits, folder)


def fetch_ruby_subset(folder: Path) -> None:
    """The official validation and test records, split anew so that no repository is in two splits.

    Small test repositories, in the order of their names' hashes, fill test and then validation.
    """
    with _from_hub("ruby", folder) as official:
        room, homes = dict(_SUBSET_SIZES), {}
        sizes = Counter(official["test"]["repo"])
        for name in sorted(sizes, key=scramble):
            home = next((split for split in room if sizes[name] <= room[split]), None)
            if home and sizes[name] <= _SUBSET_LARGEST_REPOSITORY:
                homes[name] = home
                room[home] -= sizes[name]
        both = datasets.concatenate_datasets([official["validation"], official["test"]])
        placed = [homes.get(name, "train") for name in both["repo"]]
        rows = {
            split: [at for at, home in enumerate(placed) if home == split] for split in SUMMARIES
        }
        _write({split: both.select(chosen) for split, chosen in rows.items()}, folder)


@contextmanager
def _from_hub(language: str, folder: Path) -> Iterator[dict[str, Dataset]]:
    with TemporaryDirectory(dir=folder.parent) as scratch:
        yield datasets.load_dataset(HUB_NAME, language, cache_dir=scratch, keep_in_memory=True)


def _write(splits: dict[str, Dataset], folder: Path) -> None:
    for split, name in SUMMARIES.items():
        splits[split].select_columns(["repo", *Record.model_fields]).to_json(folder / name)
