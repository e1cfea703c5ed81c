"""From labels as people write them to a kind of task, its classes, and a model's labels."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import Any
from unicodedata import normalize

import numpy as np

from ..errors import HarnessError
from ..limits import require_memory
from .cells import as_text

MOST_CLASSES = 10_000
_WHOLE, _FRACTION = re.compile(r"\+?(-?)0*(\d+)(\.0*)?"), re.compile(r"[+-]?\d*[.,]\d+")
_SEPARATOR = re.compile(r"[;|,]")


def key(label: str) -> str:
    """What spellings of one class share. A spreadsheet makes TRUE of true, and 1 of 1.0 or 01."""
    label = " ".join(normalize("NFKC", label).split()).casefold()
    whole = _WHOLE.fullmatch(label)
    return whole[1] + whole[2] if whole else label.rstrip(".") or label


def parts(label: str) -> list[str]:
    """Of a multi-label cell: `a; b`, or a list as JSON or Python writes one."""
    listed: Iterable[Any] = _SEPARATOR.split(label)
    if _is_list(label):
        listed = (each.strip().strip("'\"") for each in _SEPARATOR.split(label[1:-1]))
        with suppress(ValueError):
            listed = json.loads(label)
    return [text for each in listed if (text := as_text(each).strip())]


def _is_list(label: str) -> bool:
    return label.startswith("[") and label.endswith("]")


def infer_kind(labels: Sequence[str]) -> str:
    distinct = list({key(label): label for label in labels}.values())
    if not distinct:
        return "multiclass"
    if all(map(_is_list, distinct)):
        return "multilabel"
    varied = len(distinct) > max(2, len(labels) / 2)
    is_prose = median(len(each.split()) for label in distinct for each in parts(label) or [""]) >= 3
    if varied and is_prose:
        return "generation"
    fractions = sum(
        bool(_FRACTION.fullmatch(each) and not _WHOLE.fullmatch(each)) for each in distinct
    )
    if varied and fractions > max(20, len(distinct) / 2):
        raise HarnessError(
            "The labels look like measurements, and only classes and text can be learnt. "
            "Put them in bands, or give --kind multiclass."
        )
    # A comma alone proves nothing. Parts that other labels have too do, if more than a stray one.
    held = Counter(name for label in distinct for name in {*map(key, parts(label))})
    lists = (parts(label) for label in labels if not _FRACTION.fullmatch(label))
    shared = sum(len(some) > 1 and any(held[key(each)] > 1 for each in some) for some in lists)
    if shared > max(1, len(labels) / 100):
        return "multilabel"
    return "binary" if len(distinct) == 2 else "multiclass"


@dataclass(frozen=True)
class Scheme:
    kind: str
    classes: Sequence[str] = ()  # each in its commonest spelling; of two, the rarer is second
    remarks: Sequence[str] = ()  # on labels that may be slips

    @classmethod
    def of(cls, labels: Sequence[str], kind: str | None, positive: object = None) -> "Scheme":
        if (kind := kind or infer_kind(labels)) == "generation":
            return cls(kind)
        written = Counter(labels)
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for label, times in written.items():
            for name in parts(label) if kind == "multilabel" else [label]:
                spellings[key(name)][key(name) if name.endswith(".0") else name] += times
        if len(spellings) > MOST_CLASSES:
            raise HarnessError(
                f"There are {len(spellings):,} classes, and the limit is {MOST_CLASSES:,}. "
                "Check --label; for free text, give --kind generation."
            )
        order = sorted(spellings)
        if kind == "binary":
            if len(order) > 2:
                raise HarnessError(f"--kind binary takes two classes, and there are {len(order)}.")
            order.sort(key=lambda name: -spellings[name].total())
        if positive is not None and len(order) > 1:
            if kind != "binary" or (chosen := key(as_text(positive))) not in order:
                raise HarnessError(
                    f"--positive names one of two classes, and '{positive}' is none."
                )
            order.sort(key=lambda name: name == chosen)
        written_as = [spellings[name] for name in order]
        return cls(
            kind, [_commonest_first(each)[0] for each in written_as], [*_remarks(written_as)]
        )

    @property
    def width(self) -> int:
        """The classes that a model is told of."""
        return {"generation": 0, "multilabel": max(1, len(self.classes))}.get(
            self.kind, max(2, len(self.classes))
        )

    @property
    def can_be_learnt(self) -> bool:
        return self.kind == "generation" or len(self.classes) > (self.kind != "multilabel")

    def meaning(self, label: str) -> object:
        """Equal for two cells that say the same."""
        if self.kind == "multilabel":
            return frozenset(map(key, parts(label)))
        return " ".join(label.split()) if self.kind == "generation" else key(label)

    def encode(self, labels: Sequence[str]) -> np.ndarray:
        """An empty one gets a stand-in, which nothing may read."""
        if self.kind == "generation":
            return np.array(labels, object)
        numbers = {key(name): at for at, name in enumerate(self.classes)}
        if self.kind != "multilabel":
            return np.array([numbers[key(label)] if label else 0 for label in labels], np.int64)
        require_memory(8 * len(labels) * self.width, "The labels", "Take a sample of the data.")
        marks = np.zeros((len(labels), self.width), np.int64)
        for row, label in enumerate(labels):
            marks[row, [numbers[key(name)] for name in parts(label)]] = 1
        return marks

    def decode(self, predictions: np.ndarray) -> list[str]:
        if self.kind == "multilabel":
            named = (
                [self.classes[at] for at in np.flatnonzero(row).tolist()] for row in predictions
            )
            return ["; ".join(names) or "[]" for names in named]
        return (
            [*predictions]
            if self.kind == "generation"
            else [self.classes[at] for at in predictions]
        )

    def __str__(self) -> str:
        if self.kind == "binary" and len(self.classes) == 2:
            return f"binary, with '{self.classes[1]}' as the positive class"
        count = len(self.classes)
        return self.kind + (f", with {count:,} class{'es' * (count > 1)}" if count else "")


def _commonest_first(spellings: Counter[str]) -> list[str]:
    return sorted(spellings, key=lambda name: (-spellings[name], name))


def _remarks(classes: Sequence[Counter[str]]) -> Iterator[str]:
    merged = [" and ".join(map(repr, _commonest_first(each))) for each in classes if len(each) > 1]
    if merged:
        yield f"Taking as one class, in the first spelling: {'; '.join(merged[:10])}."
    once = [repr(name) for each in classes if each.total() == 1 for name in each]
    count = sum(each.total() for each in classes)
    if len(once) > max(20, 0.8 * count):
        yield "Nearly every label is a class of its own. For free text, give --kind generation."
    elif 0 < len(once) <= 5 and count >= 10 * len(classes):
        yield f"Used only once, and so perhaps mistyped: {', '.join(once)}."
