"""`harness.evaluate`: the protocol from Python."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from .boards.publish import rebuild
from .contracts import Acquisition, Distance, Model, Plugin, Task, Value
from .errors import HarnessError
from .evaluation import Evaluation
from .grid import Request
from .options import as_assignments
from .pool import Pool
from .protocol import FIXED, SEEDS, Protocol, globals_kept
from .registry import Registry
from .result import Result
from .terminal import duration, say

T = TypeVar("T")
Some: TypeAlias = T | Iterable[T] | None
Select: TypeAlias = Callable[[Pool, int], Any]


def evaluate(
    *acquisitions: str | Select | Acquisition | Iterable[str | Select | Acquisition],
    task: Some[str | Task] = None,
    model: Some[str | Model] = None,
    distance: Some[str | Distance] = None,
    feature: Some[str] = None,
    seeds: int | Iterable[int] = len(SEEDS),
    init: int | None = FIXED.init,
    budget: str | int = FIXED.budget,
    rounds: int = FIXED.rounds,
    pool_size: int | None = None,
    test_size: int | None = None,
    on: Literal["test", "validation"] = "test",
    options: Mapping[str, Value] | None = None,
    metric: Some[str] = None,
    device: str = "auto",
    out: str | PathLike[str] = "results",
    keep_going: bool = False,
    progress: bool = True,
) -> Result:
    """Run acquisitions, and `random` beside them, as `harness eval` does with the like flags.

    An acquisition is a name, a function `select(pool, n)` or a declaration. A task, a model or a
    distance is a name or a declaration, and a list of them makes a grid. `seeds` is a count or a
    list, and `options` is such as `{"coreset.outliers": 0.1}`. A plugin's fault raises, unless
    `keep_going` is set. Runs and boards are stored under `out`.
    """
    seeds, init, rounds = _plain(seeds), _plain(init), _plain(rounds)
    registry = Registry.installed()
    takes = {flag for flag, given in (("distance", distance), ("feature", feature)) if given}
    methods = [each for some in acquisitions for each in _listed(some)]
    declared = {id(m): Acquisition.of(m, takes) if callable(m) else m for m in methods}
    request = Request(
        acquisitions=_names(registry, Acquisition, declared.values()),
        tasks=_names(registry, Task, task),
        models=_names(registry, Model, model),
        distances=_names(registry, Distance, distance),
        features=_listed(feature),
        assignments=as_assignments(options),
        metrics=_listed(metric),
        seeds=range(seeds) if isinstance(seeds, int) else [*map(_plain, _listed(seeds))],
        protocol=Protocol(init, str(budget), rounds, on, pool_size, test_size),
        device=device,
    )
    folder = Path(out).expanduser()
    with globals_kept():
        evaluation = Evaluation(registry, request, folder)
        if evaluation.is_long_by_default:
            time = duration(evaluation.seconds)
            raise HarnessError(f"The defaults add up to roughly {time}. Name a task and a model.")
        for line in evaluation.announcements() if progress else ():
            say(line)
        runs = evaluation.run(keep_going, progress)
    rebuild(folder, evaluation.tasks)
    return Result(runs, evaluation.grid.skipped)


def _listed(some: Any) -> list[Any]:
    if some is None:
        return []
    return list(some) if isinstance(some, Iterable) and not isinstance(some, str) else [some]


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _names(registry: Registry, family: type[Plugin], some: Any) -> list[str]:
    names = []
    for each in _listed(some):
        if isinstance(each, family):
            registry.declare(each)
        elif not isinstance(each, str):
            raise HarnessError(f"{each!r} is neither a name nor a harness.{family.__name__}.")
        names.append(each if isinstance(each, str) else each.name)
    return names
