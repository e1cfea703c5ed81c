"""Groups run records into boards, and chooses the runs of each row."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import datetime
from math import inf
from typing import TypeVar

from ..defaults import BASELINE
from ..ledger import LEVELS, is_replayed, level_of
from ..protocol import SEEDS
from ..provenance import digest
from ..records import Run
from .ranking import BySeed, last_scores, lowest_level, ranking
from .shape import Board, Reference

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


def build_boards(runs: Iterable[Run]) -> list[Board]:
    """A board for each board key and set of seeds; within a task, the fixed protocol's first."""
    alike = list(group(runs, lambda run: (run.task, run.setting.key)).values())
    references = group(
        (r for same in alike for r in same if r.setting.is_reference), _on_all_labels
    )
    shown = {_on_all_labels(same[0]) for same in alike if not same[0].setting.is_reference}
    boards = [
        _board(some, seeds, references.get(_on_all_labels(same[0]), []))
        for same in alike
        if not (same[0].setting.is_reference and _on_all_labels(same[0]) in shown)
        for seeds, some in _by_seeds(same)
    ]
    return sorted(
        (board for board in boards if board.rankings),
        key=lambda b: (
            *(b.task, b.setting.is_reference, not b.setting.standard, not b.is_replayed),
            *(b.seeds[0], b.model, b.setting.key),
        ),
    )


def _on_all_labels(run: Run) -> str:
    """What a board shares with its full-data reference: its key, less the schedule."""
    named = {"task_version", "fingerprint", "on", "model_version", "model_options", "checkpoint"}
    return digest(run.task, run.model, run.setting.model_dump(include=named))


def group(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _by_seeds(runs: list[Run]) -> Iterator[tuple[list[int], list[Run]]]:
    """The protocol's seeds, with any more that all complete rows have; then the other seeds."""
    tried = [{run.seed for run in row} for row in group(runs, lambda run: run.revision).values()]
    complete = [seeds for seeds in tried if seeds >= set(SEEDS)]
    everything = set().union(*tried)
    main = set.intersection(*complete) if complete else everything & set(SEEDS)
    for seeds in filter(None, (main, everything - main)):
        yield sorted(seeds), [run for run in runs if run.seed in seeds]


def _board(every_run: list[Run], seeds: list[int], references: list[Run]) -> Board:
    by_method = sorted(group(every_run, lambda run: run.method).items())
    finished = {method: current(its_runs, len(seeds)) for method, its_runs in by_method}
    refused = [m for m, held in finished.items() if "refused" in map(level_of, held.values())]
    finished = {method: held for method, held in finished.items() if method not in refused}
    outdated = [
        m for m, held in finished.items() if _starts_differ(held, finished.get(BASELINE, {}))
    ]
    replayed = [
        m for m, held in finished.items() if held and is_replayed(lowest_level(held.values()))
    ]
    unreplayed = [m for m, held in finished.items() if held and m not in replayed]
    if BASELINE in replayed:
        references = [run for run in references if is_replayed(level_of(run))]
    else:
        unreplayed = []
    # A record that no replay has confirmed must not change what the board says of itself.
    surest = max(every_run, key=_sureness)
    latest = {(m, run.revision) for m, held in finished.items() for run in held.values()}
    shown = [run for method, runs in by_method for run in runs if (method, run.revision) in latest]
    shown.sort(key=lambda run: run.updated)
    directions = {
        m: up for run in [*shown, surest] for m, up in run.setting.higher_is_better.items()
    }
    setting = surest.setting.model_copy(update={"higher_is_better": directions})
    reference, task = _reference(references), surest.origin("task")
    unsound = {*outdated, *unreplayed}
    rankings = {
        metric: ranking(_scored_on(metric, shown), metric, setting, len(seeds), unsound, reference)
        for metric in sorted(directions, key=lambda metric: metric != setting.primary_metric)
    }
    return Board(
        task=surest.task,
        model=surest.model,
        description=task.description if task else "",
        setting=setting,
        seeds=seeds,
        baseline=BASELINE,
        reference=reference,
        rankings={metric: rows for metric, rows in rankings.items() if rows},
        lacking={
            m: sorted({*seeds} - {*held}) for m, held in finished.items() if len(held) < len(seeds)
        },
        outdated=outdated,
        unreplayed=unreplayed,
        refused=refused,
    )


def _sureness(run: Run) -> tuple[int, bool, datetime]:
    return LEVELS.index(level_of(run)), bool(run.rounds), run.updated


def _reference(runs: list[Run]) -> Reference | None:
    usable = [run for run in runs if run.status == "finished" and level_of(run) != "refused"]
    if not usable:
        return None
    surest = max(usable, key=_sureness)
    held = _finished([run for run in usable if run.revision == surest.revision])
    return Reference(
        seeds=list(held), level=lowest_level(held.values()), scores=last_scores(held.values())
    )


def current(runs: list[Run], seed_count: int) -> BySeed:
    """The finished runs of a method's latest revision: a row never mixes two."""
    newest_first = sorted(runs, key=lambda run: run.updated)[::-1]
    revisions = [_finished(same) for same in group(newest_first, lambda run: run.revision).values()]
    if runs[0].method == BASELINE:
        # A one-seed trial reruns the baseline too, and must not take it from the other rows.
        return next((held for held in revisions if len(held) == seed_count), revisions[0])
    return revisions[0]


def _scored_on(metric: str, oldest_first: list[Run]) -> dict[str, BySeed]:
    """By method. A run has a record for each set of `--metric`s; a metric's newest code counts."""
    having = [run for run in oldest_first if metric in run.setting.higher_is_better]
    codes = [run.extra_metrics.get(metric) for run in having]
    alike = [run for run, code in zip(having, codes, strict=True) if code == codes[-1]]
    return {m: _finished(its) for m, its in sorted(group(alike, lambda run: run.method).items())}


def _finished(runs: list[Run]) -> BySeed:
    in_order = sorted(runs, key=lambda run: run.seed)
    return {run.seed: run for run in in_order if run.status == "finished"}


def _starts_differ(runs: BySeed, baseline: BySeed) -> bool:
    """Catches a model that was changed without a new version."""
    for seed in runs.keys() & baseline:
        setting, ours, theirs = runs[seed].setting, runs[seed].rounds[0], baseline[seed].rounds[0]
        gap = ours.metrics[setting.primary_metric] - theirs.metrics.get(setting.primary_metric, inf)
        if ours.selected != theirs.selected or abs(gap) > setting.tolerance:
            return True
    return False
