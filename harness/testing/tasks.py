"""What holds of every task."""

from functools import partial
from unittest import SkipTest

import numpy as np

from .. import data, defaults
from ..contracts import Model, Task, resolve
from ..examples import Examples
from ..protocol import FIXED
from ..scoring import Scoring
from .chance import seeded
from .subject import Fault, Subject

Tested = Subject[Task]
_MOST_SHARED = 0.2  # of the test split. Public data sets have some copies.


def _loaded(subject: Tested) -> data.Data:
    if not data.is_available(subject.plugin):
        raise SkipTest(f"its data is not here. {data.advice(subject.plugin)}")
    with subject.trying("its data"):
        return data.load(subject.entry)


def loads(subject: Tested) -> str | None:
    loaded = _loaded(subject)
    size, wanted = len(loaded.splits.examples["train"]), FIXED.init or 0
    if size <= wanted:
        return f"Its pool has {size:,} examples, and the fixed protocol starts with {wanted}."
    if loaded.edition is None:
        return (
            f"This data is not one of its editions: {loaded.mismatch(subject.plugin.editions[0])}."
        )
    return (
        None
        if loaded.how_to_get
        else "Outsiders cannot get this edition, so its boards are illustrative."
    )


def canonical_order(subject: Tested) -> None:
    task, first = subject.plugin, _loaded(subject).splits.examples
    with subject.trying("its data"):
        again = seeded(partial(data.parse, task, data.locate(task)), 1).examples
    for name, split in first.items():
        if split.fingerprint() != again[name].fingerprint():
            raise Fault(
                f"Its {name} split changes from one load to the next, and records name examples by "
                "their place. Sort the files and any sets, and give each shuffle a fixed seed."
            )


def apart(subject: Tested) -> str | None:
    splits = _loaded(subject).splits.examples
    known, test = set(_rows(splits["train"])), _rows(splits["test"])
    shared = sum(row in known for row in test)
    said = f"{shared:,} of its {len(test):,} test examples are in its training split too."
    if shared > _MOST_SHARED * len(test):
        raise Fault(f"{said} Scores would measure memory: keep copies on one side.")
    return said if shared else None


def _rows(split: Examples) -> list[tuple[str, ...]]:
    return list(zip(*(split.inputs[field] for field in split.inputs.fields), strict=True))


def metrics(subject: Tested) -> str | None:
    task, splits = subject.plugin, _loaded(subject).splits.examples
    labels = splits["test"].labels
    guesses = {
        "the right answers": labels,
        "shuffled answers": np.random.default_rng(0).permutation(labels),
    }
    guesses["one answer for all"] = labels[np.zeros(len(labels), int)]
    for metric in (metric for metric in task.metrics if metric.ranked):
        scores = []
        for name, predictions in guesses.items():
            with subject.trying(situation := f"metric '{metric.name}' on {name}"):
                scores.append(float(resolve(metric.score)(predictions, labels)))
            if not np.isfinite(scores[-1]):
                raise Fault(f"It gave {scores[-1]}.", situation)
        right, shuffled, _ = scores
        if right == shuffled or (right > shuffled) != metric.higher_is_better:
            raise Fault(
                f"Its metric '{metric.name}' gives {right:.3g} for the right answers and "
                f"{shuffled:.3g} for shuffled ones, and has "
                f"higher_is_better={metric.higher_is_better}."
            )
    model = subject.registry.get(Model, defaults.MODEL)
    with subject.trying("its floors"):
        floors = Scoring(task, model, splits["train"], splits["test"], ()).floors()
    return None if floors else "It has no floors, so a board cannot say whether a model has learnt."


def credit(subject: Tested) -> str | None:
    missing = [name for name in ("source", "licence") if not getattr(subject.plugin, name)]
    return (
        f"It states no {' and no '.join(missing)}, which its boards would show."
        if missing
        else None
    )


CHECKS = {
    "loads": loads,
    "the same order each time": canonical_order,
    "test data is not training data": apart,
    "metrics and floors": metrics,
    "source and licence": credit,
}
