"""Chooses the next batch: one turn of the loop, with a person as the source of labels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .. import defaults
from ..acquire import turn
from ..contracts import Acquisition, Distance, Model
from ..errors import HarnessError
from ..grid import Job, Request
from ..protocol import Stream, generator, require_count
from ..registry import Registry
from ..terminal import counted
from .audit import Audit, audit
from .corpus import Corpus
from .labels import Scheme
from .rows import Rows
from .session import fitted, job_for


@dataclass(frozen=True, repr=False)
class Selection(Rows):
    """A batch to label: `row_id`, an empty label, and the data's own columns."""

    audit: Audit | None  # None until enough random rows have labels

    def __repr__(self) -> str:
        return "\n".join(
            [
                f"{counted(len(self.rows), 'row')} to label.",
                *(self.audit.lines() if self.audit else ()),
            ]
        )


def parse_share(share: str | float) -> float:
    text = str(share).strip()
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise HarnessError(f"--audit takes a share, such as 10% or 0.1, not '{share}'.")
    return value


def select(
    registry: Registry,
    corpus: Corpus,
    request: Request,
    count: int,
    share: float,
    tell: Callable[[str], None],
) -> Selection:
    require_count("n", count, 1)
    if list(request.acquisitions) == ["all"]:
        raise HarnessError("select takes one acquisition. `harness eval --data` compares them all.")
    has_text = np.array([any(row) for row in zip(*corpus.texts, strict=True)])
    distinct = np.unique(corpus.firsts[has_text])
    seen = corpus.offered.copy()
    seen[corpus.labelled] = True
    fresh = distinct[~np.isin(distinct, corpus.firsts[seen])]
    if not len(spare := _one_copy_each(corpus, has_text & ~seen, but=fresh)) + len(fresh):
        raise HarnessError(f"Every row of {corpus.table.source} has a label, or is in a batch.")

    for line in (corpus.summary(), *corpus.remarks()):
        tell(line)
    can_fit = bool(len(corpus.labelled)) and corpus.scheme.can_be_learnt
    job = (
        job_for(registry, corpus, corpus.scheme, request)
        if can_fit
        else _for_coverage(registry, corpus, request)
    )
    random, candidates = np.split(fresh, [int(min(count, len(fresh)) * share + 0.5)])
    chosen = candidates[: count - len(random)]
    how = (
        f"{job.method} with {job.experiment.model.name}" if can_fit else f"coverage ({job.method})"
    )
    why = (
        ""
        if can_fit
        else f", since {'only one class has' if len(corpus.labelled) else 'no row has'} a label yet"
    )
    tell(f"Choosing {len(chosen):,} by {how}{why}, and {len(random):,} at random for the audit.")
    if 0 < len(chosen) < len(candidates):
        labelled = corpus.labelled
        learner = fitted(job, labelled) if can_fit else job.experiment.new_learner(job.seed)
        chosen, _, _ = turn(job, learner, labelled, candidates, len(chosen), len(labelled) + 1, {})
    copies = spare[: count - len(random) - len(chosen)]
    if len(copies):
        tell(f"No other rows are left, so it adds {len(copies):,} that are copies of earlier ones.")
    # Shuffled, so that whoever labels cannot tell the audit's rows.
    batch = generator(Stream.ORDER, job.seed).permutation(np.concatenate([random, chosen, copies]))
    if len(batch) < count:
        tell(f"Only {len(batch):,} distinct rows are left to offer.")
    table, label = corpus.table, corpus.layout.label
    name = table.names[table.index(label)] if table.has(label) else label
    return Selection(
        corpus.rows[batch].tolist(),
        corpus.columns(batch, {name: [None] * len(batch)}),
        audit(corpus, distinct, job) if can_fit else None,
    )


def _one_copy_each(corpus: Corpus, allowed: np.ndarray, but: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(allowed & ~np.isin(corpus.firsts, but))
    return rows[np.unique(corpus.firsts[rows], return_index=True)[1]]


def _for_coverage(registry: Registry, corpus: Corpus, request: Request) -> Job:
    """Of what the user may have named, only the baseline can run yet."""
    named = {Acquisition: request.acquisitions, Model: request.models, Distance: request.distances}
    for family, names in named.items():
        for name in names:
            registry.get(family, name)
    covering = Request(
        [defaults.COVERAGE], features=["embedding"], seeds=request.seeds, device=request.device
    )
    if list(request.acquisitions) == [defaults.BASELINE]:
        covering = replace(covering, acquisitions=request.acquisitions, features=())
    return job_for(
        registry, replace(corpus, labels=[""] * len(corpus)), Scheme("multiclass"), covering
    )
