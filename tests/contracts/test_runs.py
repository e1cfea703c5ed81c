"""Invariants 1, 2 and 5, through the loop."""

from dataclasses import replace

import pytest
from datasets import Dataset

import harness
from harness.contracts import resolve
from harness.registry import Registry
from tests.contracts.conftest import TASKS
from tests.support import SMALL, SMALL_FLAGS, command, evaluate, registry_with, rounds_of


def picks(run):
    return [round_.selected for round_ in run.rounds]


def spoiled(name, bought):
    """The task with other test data, and one label for every example that was not bought."""
    task = Registry.installed().get(harness.Task, name)

    def load(folder):
        train = resolve(task.load)(folder)["train"].to_dict()
        labels = train["label"]
        train["label"] = [label if row in bought else labels[0] for row, label in enumerate(labels)]
        other = Dataset.from_dict({column: values[:9] for column, values in train.items()})
        return {"train": Dataset.from_dict(train), "validation": other, "test": other}

    return replace(task, name="spoiled", load=load)


def test_it_starts_as_random_does_and_reads_nothing_unbought(run_all, acquisition, kind):
    runs = run_all(acquisition.name, tasks=[TASKS[kind]])
    assert runs[0].rounds[0] == runs[-1].rounds[0]
    task = spoiled(TASKS[kind], {row for rows in picks(runs[-1]) for row in rows})
    assert picks(run_all(acquisition.name, plugins=[task], tasks=["spoiled"])[-1]) == picks(
        runs[-1]
    )


def test_it_is_the_same_after_other_runs_and_after_a_stop(run_all, acquisition, kind, tmp_path):
    class Stopper:
        @harness.hookimpl
        def harness_round_finished(self, run):
            if run.acquisition == acquisition.name and len(run.rounds) == 3:
                raise KeyboardInterrupt

    registry, details = registry_with(), {"tasks": [TASKS[kind]], "out": tmp_path}
    registry.add(Stopper())
    with pytest.raises(KeyboardInterrupt):
        run_all(acquisition.name, registry=registry, seeds=[1], **details)
    resumed = run_all(acquisition.name, seeds=[1], **details)[-1]
    assert resumed.rounds == run_all(acquisition.name, tasks=[TASKS[kind]], seeds=[0, 1])[-1].rounds


def test_cache_hash_order_and_kernel_threads_change_nothing(cold_cache):
    grid = ["eval", *SMALL_FLAGS, "--acq", "all", "--model", "complete", "--seed", "1", "--json"]
    grid += [f"--task={task}" for task in TASKS.values()]
    grid += ["--distance", "crystalbleu", "--distance", "cosine"]
    cold = command(*grid, "--out", "a", PYTHONHASHSEED=1)
    warm = command(*grid, "--out", "b", PYTHONHASHSEED=2, NUMBA_NUM_THREADS=1)
    assert rounds_of(cold) == rounds_of(warm)


@pytest.mark.parametrize("task", ["toy-pairs", "toy-summary"])
def test_every_acquisition_that_takes_a_distance_takes_this_one(run_all, distance, task):
    registry, protocol = Registry.installed(), replace(SMALL, rounds=2, pool_size=120)
    runs = run_all("all", tasks=[task], distances=[distance.name], protocol=protocol)
    kind = registry.get(harness.Task, task).kind
    every = (registry.get(harness.Acquisition, n) for n in registry.names(harness.Acquisition))
    takers = {each.name for each in every if each.takes("distance") and kind in each.kinds}
    assert {run.acquisition for run in runs if run.distance == distance.name} == takers
    assert "kmeans" in takers


def test_a_distance_that_is_not_finite_fails_the_run_by_name(tmp_path):
    def prepare(items, context):
        return lambda rows, columns: (rows[:, None] + columns) * float("nan")

    plugins, tasks = [harness.Distance("broken", prepare)], ["toy", "toy-summary"]
    runs = evaluate(tmp_path, "all", plugins=plugins, tasks=tasks, distances=["broken"])
    assert {run.status for run in runs if not run.distance} == {"finished"}
    assert {run.error for run in runs if run.distance} == {
        "distance 'broken': it gave a distance that is negative or not finite"
    }
