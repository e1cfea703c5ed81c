"""A user's data as a task, so that the one loop and every plugin serve it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..contracts import Edition, Task
from ..data import Data
from ..errors import HarnessError
from ..examples import Examples, read_only
from ..files import slug
from ..grid import Request
from ..protocol import FIXED, Protocol, carve
from ..registry import Registry
from ..splits import Splits
from ..terminal import counted
from .cells import as_text
from .corpus import Corpus
from .labels import Scheme
from .layout import Layout
from .loading import load
from .table import no_column

_TEST_SHARE = 0.2
_LEAST_ROWS, _LEAST_FULL_POOL = 20, 1000


@dataclass(frozen=True)
class OwnData:
    """The flags of `eval` that name it."""

    data: Any
    layout: Layout
    batches: Sequence[Any] = ()
    test_data: Any = None
    group: str | None = None
    chosen: Collection[str] = ()  # of "init" and "budget", those that the user gave


def examples_of(corpus: Corpus, scheme: Scheme) -> Examples:
    return Examples(corpus.inputs(), read_only(scheme.encode(corpus.labels)), corpus.firsts)


def as_task(
    registry: Registry,
    corpus: Corpus,
    scheme: Scheme,
    splits: dict[str, Examples],
    flags: Sequence[str] = (),
) -> Data:
    name = slug(Path(corpus.table.source.removeprefix("the ")).resolve().stem).lower()
    task = registry.declare_own(
        scheme.kind,
        lambda metrics, floors: Task(
            f"own-{name}" if name in registry.names(Task) else name,
            load,
            description="Your own data",
            kind=scheme.kind,
            metrics=metrics,
            floors=floors,
            inputs=splits["train"].inputs.fields,
            paired=corpus.paired,
            language=(corpus.layout.language or "").lower(),
            editions=[Edition("your own")],
        ),
    )
    return Data(task, Splits(splits, scheme.width, {}), list(flags))


def with_own_data(
    registry: Registry, request: Request, own: OwnData, tell: Callable[[str], None]
) -> Request:
    """The request, on the labelled rows."""
    if request.tasks:
        raise HarnessError("--task and --data both name the data. Give one of them.")
    corpora = [corpus := load(own.data, own.layout, own.batches)]
    layout = replace(own.layout, paired=corpus.paired, unlabelled=False)
    corpora += [] if own.test_data is None else [load(own.test_data, layout)]
    if corpus.label_column is None and not own.batches:
        raise no_column(corpus.table.source, layout.label, corpus.table.names)
    scheme = Scheme.of(
        [label for each in corpora for label in each.labels if label], layout.kind, layout.positive
    )
    if len(corpus.labelled) < _LEAST_ROWS or not scheme.can_be_learnt:
        raise HarnessError(
            f"{corpus.summary(scheme)} A comparison needs {_LEAST_ROWS} labelled rows and two "
            "classes, at the least. `harness select` chooses some to label."
        )
    notes, groups = [corpus.summary(scheme), *corpus.remarks()], _groups(corpora, own.group)
    first, *rest = (examples_of(c, scheme).take(c.labelled) for c in corpora)
    everything = replace(first, groups=_renumbered(groups[: len(first)]))
    if rest:
        if not len(test := rest[0]):
            raise HarnessError(f"{corpora[1].table.source} has no labelled rows.")
        left_out = np.isin(groups[: len(first)], groups[len(first) :])
        if left_out.any():
            notes.append(
                f"Leaving out {counted(left_out.sum(), 'row')} whose copy or group is tested."
            )
    else:
        left_out = carve(everything.groups, _TEST_SHARE)
        test = everything.take(np.flatnonzero(left_out))
    train = everything.take(np.flatnonzero(~left_out))
    if len(train) < _LEAST_ROWS // 2:
        raise HarnessError(
            f"With copies and groups kept together, {len(train)} rows are left to train on."
        )
    if scheme.kind in ("binary", "multiclass") and len({*test.labels}) < 2:
        raise HarnessError(
            "The test rows are all of one class, so no score would mean anything. "
            "Give more labels, another --group, or --test-data."
        )
    splits = {"train": replace(train, groups=_renumbered(train.groups)), "test": test}
    data = as_task(registry, corpus, scheme, splits, _flags(own))
    protocol, scaling = _scaled(
        request.protocol, own.chosen, len(request.protocol.divide(splits)[0])
    )
    for note in notes + scaling:
        tell(note)
    return replace(request, tasks=[data.task.name], own=data, protocol=protocol)


def _groups(corpora: Sequence[Corpus], column: str | None) -> np.ndarray:
    """Of the labelled rows of each in turn. Copies join rows, and so does a value of `column`."""
    links: list[tuple[int, object]] = []
    row = 0
    for corpus in corpora:
        values = corpus.table[column] if column else None
        for at in corpus.labelled:
            links.append((row, (corpus.ids[corpus.firsts[at]],)))  # which no value can equal
            if values and (value := as_text(values[corpus.rows[at]]).strip()):
                links.append((row, value))
            row += 1
    nodes: dict[object, int] = {}
    ends = np.array([(own, row + nodes.setdefault(shared, len(nodes))) for own, shared in links]).T
    graph = coo_array((np.ones(len(links)), ends), (row + len(nodes),) * 2)
    return connected_components(graph, directed=False)[1][:row]


def _renumbered(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_inverse=True)[1]


def _scaled(
    protocol: Protocol, chosen: Collection[str], pool_size: int
) -> tuple[Protocol, list[str]]:
    if "init" in chosen or pool_size >= _LEAST_FULL_POOL:
        return protocol, []
    budget = protocol.budget if "budget" in chosen else "5%"
    small = replace(protocol, init=max(2, pool_size // 10), budget=budget)
    return small, [
        f"A pool of {pool_size:,} is too small for {FIXED.init} initial labels, so the protocol is "
        f"scaled down: {small.init} at first, and {small.batch(pool_size)} more a round."
    ]


def _flags(own: OwnData) -> list[str]:
    """For a board's commands. A record holds no path."""
    files = [("--data", own.data), *(("--labels", batch) for batch in own.batches)]
    files += [] if own.test_data is None else [("--test-data", own.test_data)]
    words = [word for flag, source in files for word in (flag, _file_name(source))]
    return words + own.layout.flags() + (["--group", own.group] if own.group else [])


def _file_name(source: Any) -> str:
    if isinstance(source, str) and source.startswith("hf:") and not Path(source[3:]).exists():
        return source
    return Path(source).name if isinstance(source, str | Path) else "FILE"
