"""What holds of every model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import SkipTest

import numpy as np

from ..checks import check_output, check_predictions
from ..context import Context
from ..contracts import KINDS, Model, resolve
from ..examples import Inputs
from ..learner import Learner, saves
from . import samples
from .chance import require_repeatable, seeded
from .growth import Work, require_linear
from .subject import Fault, Subject

Tested = Subject[Model]
Said = dict[str, np.ndarray]  # its predictions and its outputs
_SIZE, _LABELLED = 48, 30
_ROWS = np.arange(_SIZE - 12, _SIZE)
_MIXED_PRECISION = 0.03  # of an output's largest value


@dataclass
class Trial:
    subject: Tested
    kind: str
    name: str = "ordinary data"
    texts: Sequence[str] = field(default_factory=partial(samples.snippets, _SIZE))
    labelled: np.ndarray = field(default_factory=partial(np.arange, _LABELLED))

    def __str__(self) -> str:
        return f"{self.name}, on a {self.kind} task"

    @cached_property
    def inputs(self) -> Inputs:
        model = self.subject.plugin
        usual = ["code"] if "code" in (model.inputs or ()) else sorted(model.inputs or ())
        return samples.inputs_for(self.kind, self.texts, sorted(model.requires) or usual)

    @cached_property
    def context(self) -> Context:
        paired = self.inputs.fields == ("first", "second")
        return Context(self.kind, samples.classes(self.kind), paired, language="cpp")

    @cached_property
    def labels(self) -> np.ndarray:
        return samples.labels(self.kind, len(self.texts))

    def provides(self, name: str) -> bool:
        return name in self.subject.plugin.provides_for(self.kind)

    def built(self) -> Learner:
        self.subject.require_assets(self.context)
        options = self.subject.options
        with self.subject.trying(str(self)):
            return resolve(self.subject.plugin.build)(self.inputs, self.context, **options)

    def fitted(self, learner: Learner | None = None) -> Learner:
        learner, rows = learner or self.built(), self.labelled
        with self.subject.trying(str(self)):
            learner.fit(rows.copy(), self.labels[rows], np.random.default_rng(0))
        return learner

    def said(self, learner: Learner, rows: np.ndarray = _ROWS) -> Said:
        names = sorted({*self.subject.plugin.provides_for(self.kind)} - {"dropout", "loss"})
        with self.subject.trying(str(self)):
            predictions = learner.predict(self.inputs.take(rows))
            said = {
                "predictions": check_predictions(predictions, self.labels[rows].shape, self.context)
            }
            outputs = learner.outputs(rows.copy(), names) if names else {}
            return said | {
                n: check_output(n, outputs.get(n), len(rows), self.context) for n in names
            }

    def everything(self, learner: Learner | None = None) -> dict[str, object]:
        """In a form that `==` compares."""
        return {name: array.tolist() for name, array in self.said(learner or self.fitted()).items()}


def _trials(subject: Tested) -> Iterator[Trial]:
    return (Trial(subject, kind) for kind in KINDS if kind in subject.plugin.kinds)


def provides(subject: Tested) -> None:
    for trial in _trials(subject):
        trial.said(learner := seeded(trial.fitted))
        if trial.provides("loss"):
            with subject.trying(str(trial)):
                loss = float(learner.loss(trial.inputs.take(_ROWS), trial.labels[_ROWS]))
            if not 0 <= loss < np.inf:
                raise Fault(f"It gave a loss of {loss}.", str(trial))


def odd_data(subject: Tested) -> None:
    odd = samples.ODD_SNIPPETS
    for trial in _trials(subject):
        texts = [*odd, *trial.texts[len(odd) : -len(odd)], *odd]
        for each in (
            replace(trial, name="only one labelled example", labelled=np.arange(1)),
            replace(trial, name="labels that are all the same", labelled=np.arange(2, _SIZE, 10)),
            replace(trial, name="code that is empty, foreign or 5,000 tokens long", texts=texts),
            replace(trial, name="the same code in every example", texts=[trial.texts[0]] * _SIZE),
        ):
            seeded(each.everything)


def repeatable(subject: Tested) -> None:
    """torch's layers draw from its global generator, which a run seeds before each fit."""
    for trial in _trials(subject):
        require_repeatable(
            trial.everything, str(trial), "the rng that fit gets", globals_allowed=True
        )


def ignores_its_batch(subject: Tested) -> None:
    for trial in _trials(subject):
        learner = seeded(trial.fitted)
        together = trial.said(learner)
        apart = [trial.said(learner, row) for row in _ROWS[:, None]]
        for name, expected in together.items():
            if not _much_the_same(name, [each[name][0] for each in apart], expected):
                raise Fault(
                    f"An example's {name} change with the others in its batch. Mask the padding, "
                    "turn dropout off, and learn any scale or vocabulary from the training inputs.",
                    str(trial),
                )


def _much_the_same(name: str, found: list[np.ndarray], expected: np.ndarray) -> bool:
    if name == "predictions":  # rounding can tip a close call
        return sum(starmap(np.array_equal, zip(found, expected, strict=True))) > 0.7 * len(found)
    allowed = _MIXED_PRECISION * abs(expected).max()
    pairs = zip(found, expected, strict=True)
    return all(a.shape == b.shape and abs(a - b).max() <= allowed for a, b in pairs)


def dropout(subject: Tested) -> None:
    trials = [trial for trial in _trials(subject) if trial.provides("dropout")]
    if not trials:
        raise SkipTest("it declares none")
    for trial in trials:
        learner, rng = seeded(trial.fitted), np.random.default_rng(0)
        before = trial.everything(learner)
        with subject.trying(str(trial)):
            passes = [learner.dropout(_ROWS.copy(), rng) for _ in range(2)]
            passes = [check_output("dropout", each, len(_ROWS), trial.context) for each in passes]
        if np.array_equal(passes[0], passes[1]):
            raise Fault("Two dropout passes are the same, so dropout is off in them.", str(trial))
        if trial.everything(learner) != before:
            raise Fault("A dropout pass changes what it says afterwards.", str(trial))


def checkpoints(subject: Tested) -> None:
    for trial in _trials(subject):
        learner = seeded(trial.fitted)
        if not saves(learner):
            raise SkipTest("it has no save, so a resumed run fits it again")
        loaded = seeded(trial.built)
        with TemporaryDirectory() as folder, subject.trying(f"save and load, and {trial}"):
            learner.save(Path(folder))
            loaded.load(Path(folder))
        more = replace(trial, labelled=np.arange(_LABELLED + 5))
        ours, theirs = (
            [trial.everything(each), more.everything(seeded(partial(more.fitted, each)))]
            for each in (learner, loaded)
        )
        if ours != theirs:
            when = "" if ours[0] != theirs[0] else " after the next fit"
            raise Fault(
                f"A loaded model differs from the one that was saved{when}, so a resumed run "
                "would too. Save all that fit changes.",
                str(trial),
            )


def growth(subject: Tested) -> str | None:
    kind = next(_trials(subject)).kind

    def at_size(size: int) -> Work:
        trial = Trial(subject, kind, f"a pool of {size:,}", samples.snippets(size))
        return lambda: trial.said(trial.fitted(), np.arange(size))

    return require_linear(at_size, "Compare examples with the labelled ones, and not with all.")


CHECKS = {
    "gives what it declares": provides,
    "odd data": odd_data,
    "repeatable": repeatable,
    "an example's results ignore its batch": ignores_its_batch,
    "dropout": dropout,
    "save and load": checkpoints,
    "growth of time and memory": growth,
}
