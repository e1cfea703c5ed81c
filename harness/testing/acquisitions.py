"""What holds of every acquisition."""

import json
import os
import subprocess
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .. import defaults
from ..acquire import as_stored
from ..checks import check_picks
from ..contracts import FEATURES, KINDS, OUTPUTS, Acquisition, Distance, resolve
from ..measure import Block
from ..pool import Pool
from ..registry import Registry
from . import samples
from .chance import require_repeatable, seeded
from .growth import Work, require_linear
from .pools import Given, pool_of
from .subject import WRITES, Fault, Subject

Tested = Subject[Acquisition]
_SIZE, _LABELLED, _COUNT = 80, 20, 10
_MOST_BYTES_A_CANDIDATE = 64_000


def _manhattan(vectors: np.ndarray, context: object) -> Block:
    return lambda rows, columns: cdist(vectors[rows], vectors[columns], "cityblock")


_NO_COORDINATES = Distance("city blocks", _manhattan, metric=True)


@dataclass
class Trial:
    """One pool's makings. Its last `labelled` rows are the labelled set."""

    subject: Tested
    kind: str
    name: str = "an ordinary pool"
    outputs: samples.Outputs = field(default_factory=dict)
    texts: Sequence[str] = ()
    labelled: int = _LABELLED
    count: int = _COUNT
    distance: Distance | None = None

    def __post_init__(self) -> None:
        self.outputs = self.outputs or samples.outputs_of(
            np.random.default_rng(0), _SIZE, self.kind
        )
        self.texts = self.texts or samples.snippets(len(self.outputs["features"]))

    def __str__(self) -> str:
        distance = (
            ", under a distance with no coordinates()" if self.distance is _NO_COORDINATES else ""
        )
        return f"{self.name}, on a {self.kind} task{distance}"

    def pool(self, learner: Given | None = None, state: dict[str, Any] | None = None) -> Pool:
        absent = (
            {"probabilities", "dropout"}
            if self.kind == "generation"
            else {"confidence", "likelihood"}
        )
        return pool_of(
            samples.inputs_for(self.kind, self.texts),
            learner or Given(self.outputs),
            samples.labels(self.kind, self.labelled),
            self.distance or self.subject.registry.get(Distance, defaults.DISTANCE),
            kind=self.kind,
            provides=set(OUTPUTS) - absent,
            feature=self.subject.plugin.default_feature(self.kind),
            state=state,
        )

    def picks(self, pool: Pool | None = None) -> list[int]:
        pool, options = pool or self.pool(), self.subject.options
        with self.subject.trying(str(self)), warnings.catch_warnings(action="ignore"):
            picks = resolve(self.subject.plugin.select)(pool, self.count, **options)
            pool.state = as_stored(pool.state)
            return check_picks(picks, self.count, len(pool)).tolist()


def _trials(subject: Tested) -> Iterator[Trial]:
    return (Trial(subject, kind) for kind in KINDS if kind in subject.plugin.kinds)


def valid_picks(subject: Tested) -> None:
    """Over three rounds, with its state."""
    for trial in _trials(subject):
        state: dict[str, Any] = {}
        for labelled in range(_LABELLED, _LABELLED + 3 * _COUNT, _COUNT):
            later = replace(trial, labelled=labelled)
            seeded(partial(later.picks, pool := later.pool(state=state)))
            state = pool.state


def odd_pools(subject: Tested) -> None:
    distances = [None, _NO_COORDINATES][: 1 + subject.plugin.takes("distance")]
    for trial in (replace(t, distance=each) for t in _trials(subject) for each in distances):
        odd = [
            replace(trial, name=name, outputs=change(trial.outputs))
            for name, change in samples.ODDITIES.items()
        ]
        texts = [*samples.ODD_SNIPPETS, *trial.texts[len(samples.ODD_SNIPPETS) :]]
        odd += [
            replace(trial, name="code that is empty, foreign or 5,000 tokens long", texts=texts),
            replace(trial, name="the same code in every example", texts=[texts[-1]] * _SIZE),
            replace(trial, name="only one labelled example", labelled=1),
            replace(trial, name="n = 1", count=1),
            replace(trial, name="one candidate left", labelled=_SIZE - 1, count=1),
        ]
        rest = _SIZE - _LABELLED
        odd += [
            replace(each, name=f"{each.name}, and n = len(pool)", count=rest)
            for each in (trial, odd[0])
        ]
        for each in odd:
            seeded(each.picks)


def zero_probabilities(subject: Tested) -> None:
    """Sorting hides a NaN, so this compares the picks with those for the least float above 0."""
    for trial in _trials(subject):
        tiny, zero = (
            replace(
                trial,
                name=name,
                outputs=samples.with_zeros(trial.outputs, trial.kind, value),
                count=40,
            )
            for name, value in (("tiny probabilities", 1.2e-38), ("probabilities of exactly 0", 0))
        )
        expected = seeded(tiny.picks)
        if expected != seeded(tiny.picks):
            continue  # the check of repeatability tells of that
        if len(set(seeded(zero.picks)) - set(expected)) > 2:  # rounding may break a tie
            raise Fault(
                "Its picks change when a probability of 1e-38 becomes exactly 0. That is the mark "
                "of a NaN or an infinite score, as from 0 × log(0) or 0 / 0. Use "
                "scipy.special.entr or xlogy, or clip the probabilities first.",
                str(zero),
            )


def repeatable(subject: Tested) -> None:
    for trial in _trials(subject):
        ties = samples.ODDITIES["every example the same"](trial.outputs)
        for each in (trial, replace(trial, name="a pool of ties", outputs=ties)):
            require_repeatable(each.picks, str(each), "pool.rng, and pool.state to remember")
    if subject.entry.origin and _in_another_process(subject) != _first_picks(subject):
        raise Fault(
            "Another process gives other picks. It depends on the order of a set of strings, on "
            "hash(), or on something that it keeps in a module between calls. Sort the set, draw "
            "from pool.rng, and remember in pool.state."
        )


def _first_picks(subject: Tested) -> list[int]:
    return seeded(next(_trials(subject)).picks)


def _in_another_process(subject: Tested) -> list[int]:
    hashing = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    settings = {"PYTHONHASHSEED": hashing, "PYTHONPATH": os.pathsep.join(sys.path)}
    script = f"from {__name__} import print_first_picks; print_first_picks()"
    command = [sys.executable, "-P", "-c", script, subject.plugin.name, *subject.assignments]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    if done.returncode:
        raise Fault(f"It fails in a new process: {done.stderr.strip().rpartition(chr(10))[2]}")
    return json.loads(done.stdout)


def print_first_picks() -> None:
    registry, (name, *assignments) = Registry.installed(), sys.argv[1:]
    print(_first_picks(Subject(registry, registry.get(Acquisition, name), assignments)))


def leaves_arrays_alone(subject: Tested) -> None:
    """torch.from_numpy and setflags both get past the read-only flag."""
    for trial in _trials(subject):
        pool = trial.pool()
        arrays = [*trial.outputs.values(), pool.labelled.labels, pool.ids]
        before = [array.copy() for array in arrays]
        seeded(partial(trial.picks, pool))
        if not all(map(np.array_equal, arrays, before)):
            raise Fault(WRITES, str(trial))


def declared_needs(subject: Tested) -> str | None:
    plugin, unused = subject.plugin, set()
    for trial in _trials(subject):
        asked, declared = _asked(trial), set(plugin.needs_for(trial.kind))
        feature = plugin.default_feature(trial.kind)
        implied = {feature} if {"feature", "distance"} & (declared | asked) else set()
        if missing := asked - declared - implied:
            choice = (
                " ('feature' in its place lets --feature choose)" if missing & {*FEATURES} else ""
            )
            advice = (
                f"It uses {' and '.join(sorted(missing))}, which its needs leave out. Write "
                f"needs={_as_set(declared | missing)}{choice}, so that a model that cannot "
                "serve it is skipped before any training."
            )
            if plugin.needs:
                raise Fault(advice, str(trial))
            return advice  # needs are optional
        unused |= declared - asked - ({"feature"} if feature in asked else set())
    if unused:
        return f"It declares {' and '.join(sorted(unused))} among its needs, and did not use that."
    return None


def _asked(trial: Trial) -> set[str]:
    asked, learner = set(), Given(trial.outputs)

    def noting(vectors: np.ndarray, *_: object) -> np.ndarray:
        asked.add("distance")
        return vectors

    spy = Distance("spy", lambda items, _: _manhattan(noting(items), None), coordinates=noting)
    seeded(partial(trial.picks, replace(trial, distance=spy).pool(learner)))
    return asked.union(*learner.calls, ["dropout"] if learner.passes else [])


def _as_set(words: set[str]) -> str:
    return f"{{{json.dumps(sorted(words))[1:-1]}}}"


def growth(subject: Tested) -> str | None:
    kind = next(_trials(subject)).kind

    def at_size(size: int) -> Work:
        outputs = samples.outputs_of(np.random.default_rng(0), size, kind, classes=50, width=512)
        trial = Trial(subject, kind, f"a pool of {size:,}", outputs, labelled=200, count=50)
        return partial(trial.picks, trial.pool())

    advice = "Use pool.distance_blocks(), or measure only to a sample or to the labelled set."
    return require_linear(at_size, advice, 40_000, _MOST_BYTES_A_CANDIDATE)


CHECKS = {
    "valid picks": valid_picks,
    "odd pools": odd_pools,
    "zero probabilities": zero_probabilities,
    "repeatable": repeatable,
    "leaves the pool's arrays alone": leaves_arrays_alone,
    "declared needs": declared_needs,
    "growth of time and memory": growth,
}
