"""One turn of an acquisition: builds its pool, calls it, and checks what it picked."""

import json
from typing import Any

import numpy as np

from . import defaults
from .contracts import Distance, Learner, resolve
from .errors import HarnessError
from .grid import Job
from .guard import blame
from .pool import Labelled, Pool, Sources
from .protocol import Stream, generator

State = dict[str, Any]


def acquire(
    job: Job, learner: Learner, labelled: np.ndarray, round_: int, state: State
) -> tuple[np.ndarray, State]:
    """The rows to label in this round, and the acquisition's state after it."""
    experiment, acquisition = job.experiment, job.method.acquisition
    count = experiment.schedule[round_] - len(labelled)
    unlabelled = np.delete(np.arange(len(experiment.train)), labelled)
    candidates = generator(Stream.ORDER, job.seed, round_).permutation(unlabelled)
    sources = _sources(job, learner, round_)
    pool = Pool(
        sources,
        candidates.copy(),
        Labelled(sources, labelled.copy(), experiment.train.labels[labelled]),
        generator(Stream.ACQUISITION, job.seed, round_),
        _as_stored(state),
    )
    with blame(acquisition):
        select = resolve(acquisition.select)
        experiment.seed_globals(acquisition, Stream.ACQUISITION, job.seed, round_)
        picks = select(pool, count, **experiment.options.of(acquisition))
        return candidates[check_picks(picks, count, len(candidates))], _as_stored(pool.state)


def check_picks(picks: Any, count: int, pool_size: int) -> np.ndarray:
    positions = np.asarray(picks.tolist() if hasattr(picks, "tolist") else picks)
    if positions.ndim != 1:
        shape = f"an array of shape {positions.shape}" if positions.ndim else type(picks).__name__
        raise HarnessError(f"it returned {shape}, not a list of {count} positions")
    if len(positions) != count:
        raise HarnessError(f"it returned {len(positions)} positions, not {count}")
    if positions.dtype.kind not in "iu":
        raise HarnessError(f"it returned {positions.dtype} values, not integer positions")
    if len(outside := positions[(positions < 0) | (positions >= pool_size)]):
        raise HarnessError(f"it returned position {outside[0]}, outside range({pool_size})")
    values, times = np.unique(positions, return_counts=True)
    if times.max() > 1:
        raise HarnessError(f"it returned position {values[times.argmax()]} more than once")
    return positions


def _sources(job: Job, learner: Learner, round_: int) -> Sources:
    experiment, method = job.experiment, job.method
    distance = method.distance or experiment.registry.get(Distance, defaults.DISTANCE)
    return Sources(
        inputs=experiment.train.inputs,
        ids=generator(Stream.IDS, job.seed).permutation(len(experiment.train)),
        context=experiment.context,
        model=experiment.model,
        learner=learner,
        needs=method.needs,
        feature=method.feature or method.acquisition.default_feature(experiment.task.kind),
        distance=distance,
        distance_options=experiment.options.of(distance),
        # Prepared here, since preparing inside `select` on first use would move the global
        # generators in one round of one run alone.
        input_distances=experiment.input_distances(distance)
        if distance.reads == "inputs"
        else None,
        dropout_rng=generator(Stream.DROPOUT, job.seed, round_),
    )


def _as_stored(state: State) -> State:
    """Every round sees the state as a resumed run would."""
    try:
        return dict(json.loads(json.dumps(state, allow_nan=False)))
    except (TypeError, ValueError) as error:
        raise HarnessError(f"pool.state takes only JSON values ({error}); use .tolist()") from None
