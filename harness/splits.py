"""Checks the data sets that a task loads, and packs them for the cache."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import feather

from .contracts import Task
from .errors import HarnessError
from .examples import Examples, Inputs, read_only
from .provenance import digest

_NUMBERS = "class numbers, which Dataset.class_encode_column gives"


@dataclass(frozen=True)
class Splits:
    examples: dict[str, Examples]
    classes: int
    signatures: dict[str, str]


def convert(task: Task, loaded: Mapping[str, Any]) -> Splits:
    """From a `datasets.Dataset` for each split."""
    for required in ("train", "test"):
        if required not in loaded:
            raise HarnessError(f"it has no {required} split")
    if stray := loaded.keys() - {"train", "validation", "test"}:
        raise HarnessError(f"its split '{min(stray)}' is none of train, validation and test")
    examples = {name: _examples(task, name, dataset) for name, dataset in loaded.items()}
    labels = examples["train"].labels
    if task.kind in ("multiclass", "binary"):
        # Not from the test labels: nothing about them may reach a model.
        declared = getattr(loaded["train"].features["label"], "num_classes", labels.max() + 1)
        classes = 2 if task.kind == "binary" else max(2, int(declared))
        if labels.min() < 0 or labels.max() >= classes:
            raise HarnessError(f"its labels must be class numbers from 0 to {classes - 1}")
    else:
        classes = labels.shape[1] if task.kind == "multilabel" else 0
    return Splits(examples, classes, {name: split.signature() for name, split in examples.items()})


def _examples(task: Task, name: str, dataset: Any) -> Examples:
    if not hasattr(dataset, "with_format"):
        raise HarnessError(
            f"its {name} split is a {type(dataset).__name__}, not a datasets.Dataset"
        )
    table = dataset.with_format("arrow")[:]
    if not len(table):
        raise HarnessError(f"its {name} split is empty")
    for column in (*task.inputs, "label"):
        if column not in table.column_names:
            raise HarnessError(f"its {name} split has no column '{column}'")
        if table[column].null_count:
            raise HarnessError(f"its {name} split has empty values in the column '{column}'")
    texts = [
        chunk for field in task.inputs for chunk in table[field].cast(pa.large_string()).chunks
    ]
    encoded = pa.chunked_array(texts).dictionary_encode().combine_chunks()
    snippets = tuple(encoded.dictionary.to_pylist())
    index = encoded.indices.to_numpy().reshape(len(task.inputs), -1).T.astype(np.int64, order="C")
    hashes = [hashlib.sha256(snippet.encode()).hexdigest() for snippet in snippets]
    inputs = Inputs(tuple(task.inputs), snippets, read_only(index), digest(hashes, index.tolist()))
    labels = _labels(table["label"])
    expected = ("O" if task.kind == "generation" else "i", 2 if task.kind == "multilabel" else 1)
    if (labels.dtype.kind, labels.ndim) != expected:
        wanted = {"generation": "strings", "multilabel": "lists of 0 and 1"}.get(
            task.kind, _NUMBERS
        )
        raise HarnessError(f"its labels are of type {table['label'].type}, and must be {wanted}")
    groups = np.arange(len(table))
    if "group" in table.column_names:
        groups = np.unique(table["group"].to_pylist(), return_inverse=True)[1]
    return Examples(inputs, labels, groups)


def _labels(column: Any) -> np.ndarray:
    values = column.to_pylist()
    return read_only(np.array(values, dtype=object if isinstance(values[0], str) else None))


def write(splits: Splits, folder: Path) -> None:
    for name, split in splits.examples.items():
        fields = dict(zip(split.inputs.fields, split.inputs.index.T, strict=True))
        rows = pa.table({**fields, "label": split.labels.tolist(), "group": split.groups})
        snippets = pa.table({"text": pa.array(split.inputs.snippets, pa.large_string())})
        feather.write_feather(rows, folder / f"{name}.arrow")
        feather.write_feather(snippets, folder / f"{name}-snippets.arrow")
    facts = {
        "classes": splits.classes,
        "signatures": splits.signatures,
        "fingerprints": {name: split.inputs.fingerprint for name, split in splits.examples.items()},
    }
    (folder / "splits.json").write_text(json.dumps(facts))


def read(folder: Path) -> Splits:
    facts = json.loads((folder / "splits.json").read_text())
    examples = {}
    for name, fingerprint in facts["fingerprints"].items():
        rows = feather.read_table(folder / f"{name}.arrow")
        snippets = feather.read_table(folder / f"{name}-snippets.arrow")["text"].to_pylist()
        fields = tuple(rows.column_names[:-2])
        index = np.column_stack([rows[field].to_pylist() for field in fields])
        inputs = Inputs(fields, tuple(snippets), read_only(index), fingerprint)
        examples[name] = Examples(
            inputs, _labels(rows["label"]), np.array(rows["group"].to_pylist())
        )
    return Splits(examples, facts["classes"], facts["signatures"])
