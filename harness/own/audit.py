"""An honest estimate of the model's quality, from a random sample of the data.

The corpus is in a random order, and each batch labels a little more of its start. So whatever is
labelled from the start on without a gap is a simple random sample, and no file has to mark it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import statistics
from ..checks import check_predictions
from ..contracts import resolve
from ..estimates import Pace
from ..grid import Job
from ..guard import blame
from ..terminal import counted
from .corpus import NEVER, Corpus
from .session import fitted

LEAST_ROWS, _MOST_ROWS = 10, 5000
_FOLDS, _TREND = 4, 4  # the second, in batches


@dataclass(frozen=True)
class Interval:
    """A value out of 100, and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Point:
    batch: int  # the model has the labels up to this one; 0 is those of the data itself
    labels: int
    score: Interval
    change: Interval | None  # since the point before, on the same rows


@dataclass(frozen=True)
class Audit:
    metric: str
    rows: int
    passed_over: int  # rows of the sample that came back with no label
    trend: list[Point]

    @property
    def estimate(self) -> Interval:
        return self.trend[-1].score

    def lines(self) -> Iterator[str]:
        now = self.estimate
        yield (
            f"Estimated {self.metric}: {now.value:.1f} (95% interval {now.low:.1f} to "
            f"{now.high:.1f}), from {self.rows:,} random rows."
        )
        for point in self.trend if self.trend[1:] else ():
            name = f"batch {point.batch}" if point.batch else "the data's own"
            line = f"  {name:>14} {point.labels:>7,} labels {point.score.value:6.1f}"
            if change := point.change:
                line += f"  {change.value:+z.1f} [{change.low:+z.1f}, {change.high:+z.1f}]"
            yield line
        if self.passed_over:
            blank = counted(self.passed_over, "row")
            yield f"It lacks {blank} left blank. If those were hard ones, it is too high."


def sample(corpus: Corpus, distinct: np.ndarray) -> tuple[np.ndarray, int]:
    """A labelled copy of each of its rows, and how many it passes over."""
    labelled = corpus.labelled[::-1]
    copy = np.full(len(corpus), -1)
    copy[corpus.firsts[labelled]] = labelled
    seen = (copy >= 0) | np.isin(np.arange(len(corpus)), corpus.firsts[corpus.offered])
    start = distinct[np.logical_and.accumulate(seen[distinct])]
    rows = copy[start][copy[start] >= 0]
    return rows[: min(_MOST_ROWS, len(labelled) // 2)], len(start) - len(rows)


def audit(corpus: Corpus, distinct: np.ndarray, job: Job) -> Audit | None:
    rows, passed_over = sample(corpus, distinct)
    if len(rows) < LEAST_ROWS:
        return None
    kind = corpus.scheme.kind
    metric = {"generation": job.experiment.task.metrics[0].name, "multilabel": "exact match"}
    trend: list[Point] = []
    before: np.ndarray | None = None
    for batch in np.unique(corpus.batches[corpus.batches < NEVER])[-_TREND:].tolist():
        known = np.flatnonzero(corpus.batches <= batch)
        if (scores := _held_out_scores(corpus, job, known, rows)) is None:
            continue
        whole = statistics.paired(scores)[:3] if kind == "generation" else statistics.wilson(scores)
        change = None if before is None else _interval(*statistics.paired(scores - before)[:3])
        trend.append(Point(batch, len(known), _interval(*whole), change))
        before = scores
    return Audit(metric.get(kind, "accuracy"), len(rows), passed_over, trend) if trend else None


def _held_out_scores(
    corpus: Corpus, job: Job, known: np.ndarray, rows: np.ndarray
) -> np.ndarray | None:
    """From 0 to 1, each by a model that has seen neither that row nor a copy of it."""
    experiment, scores = job.experiment, []
    is_quick = isinstance(experiment.model.pace, Pace)
    for fold in np.array_split(rows, _FOLDS if is_quick else 1):
        if not len(others := known[~np.isin(corpus.firsts[known], corpus.firsts[fold])]):
            return None
        held, learner = experiment.train.take(fold), fitted(job, others)
        with blame(experiment.model):
            found = check_predictions(
                learner.predict(held.inputs), held.labels.shape, experiment.context
            )
        if corpus.scheme.kind == "generation":
            score = resolve(experiment.task.metrics[0].score)
            scores += [
                score([ours], [theirs]) / 100
                for ours, theirs in zip(found, held.labels, strict=True)
            ]
        else:
            scores += (found == held.labels).reshape(len(fold), -1).all(axis=1).tolist()
    return np.array(scores, float)


def _interval(*shares: float | np.ndarray) -> Interval:
    return Interval(*(round(100 * float(share), 4) for share in shares))
