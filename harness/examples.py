"""Examples in memory. Each distinct snippet is held once, however many pairs it is in."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .provenance import digest


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False, repr=False)
class Inputs:
    """Field `f` of example `i` is `snippets[index[i, f]]`."""

    fields: tuple[str, ...]
    snippets: tuple[str, ...]
    index: np.ndarray
    fingerprint: str  # of the content and its order
    vectors: tuple[np.ndarray, ...] = ()  # a matrix for each snippet, where the data brings any

    @classmethod
    def of(
        cls, columns: Sequence[Sequence[str]], fields: Sequence[str], fingerprint: str
    ) -> Inputs:
        places: dict[str, int] = {}
        index = [[places.setdefault(text, len(places)) for text in column] for column in columns]
        return cls(tuple(fields), tuple(places), read_only(np.array(index).T.copy()), fingerprint)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, field: str) -> tuple[str, ...]:
        column = self.index[:, self.fields.index(field)]
        return tuple(self.snippets[snippet] for snippet in column.tolist())

    def take(self, rows: np.ndarray) -> Inputs:
        used, index = np.unique(self.index[rows], return_inverse=True)
        return Inputs(
            self.fields,
            tuple(self.snippets[snippet] for snippet in used.tolist()),
            read_only(index.reshape(len(rows), len(self.fields))),
            digest(self.fingerprint, rows.tolist()),
            tuple(self.vectors[snippet] for snippet in used.tolist()) if self.vectors else (),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Examples:
    inputs: Inputs
    # Class numbers; a row of 0s and 1s for multi-label tasks; strings for generation.
    labels: np.ndarray
    groups: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> Examples:
        if np.array_equal(rows, np.arange(len(self))):
            return self
        return Examples(self.inputs.take(rows), read_only(self.labels[rows]), self.groups[rows])

    def fingerprint(self) -> str:
        return digest(self.inputs.fingerprint, self.labels.tolist())

    def signature(self) -> str:
        """Names the content whatever its order and white space, to tell a known edition."""
        snippets = [
            hashlib.sha256("".join(snippet.split()).encode()).hexdigest()
            for snippet in self.inputs.snippets
        ]
        rows = zip(self.inputs.index.tolist(), self.labels.tolist(), strict=True)
        return digest(
            sorted(json.dumps([[snippets[s] for s in row], label]) for row, label in rows)
        )
