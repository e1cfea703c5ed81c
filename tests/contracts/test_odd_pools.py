"""Invariant 6, through the loop, for every acquisition, distance and feature."""

from itertools import cycle

import pytest
from datasets import ClassLabel, Dataset

import harness
from harness.protocol import Protocol
from harness.registry import Registry
from tests.contracts.conftest import TASKS

SNIPPETS = {
    "all the same": ["def f(x): return x"] * 40,
    "two, copied": ["a = 1", "while b: c()"] * 20,
    "all empty": [""] * 40,
    "nothing shared": [f"word{number}" for number in range(40)],
    "empty, long and foreign": [
        "",
        "x " * 5000,
        "∀ 変数 = '😀'",
        "\n\0",
        *(f"f({n})" for n in range(36)),
    ],
}
LABELS = {
    "multiclass": [0] * 37 + [1, 1, 2],  # of five classes
    "binary": [0] * 39 + [1],
    "multilabel": [[0, 0, 0]] * 37 + [[1, 0, 0], [1, 1, 0], [0, 1, 0]],
    "generation": ["", "!", "Do it."] + ["Return x."] * 37,
}


def odd_task(kind, snippets):
    def load(_):
        columns = {"code": snippets, "other": snippets[::-1], "label": LABELS[kind]}
        split = Dataset.from_dict(columns)
        if kind == "multiclass":
            split = split.cast_column("label", ClassLabel(5))
        return {"train": split, "test": split}

    name = {"multiclass": "accuracy", "generation": "smoothed_bleu"}.get(kind, "f1")
    metrics = [harness.Metric("score", f"harness_plugins.tasks.metrics:{name}")]
    inputs = ("code", "other") if kind == "binary" else ("code",)
    return harness.Task(
        "odd", load, kind=kind, metrics=metrics, inputs=inputs, paired=kind == "binary"
    )


# Each oddity with a summarizer, and with each kind of classifier in turn.
CASES = [*(("generation", name) for name in SNIPPETS), *zip(cycle([*LABELS][:3]), SNIPPETS)]


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_one_label_to_start_with_and_a_pool_that_runs_out(run_all, kind, name):
    task, protocol = odd_task(kind, SNIPPETS[name]), Protocol(init=1, budget="16")
    distances = Registry.installed().names(harness.Distance)
    details = {"plugins": [task], "tasks": ["odd"], "protocol": protocol}
    runs = run_all("all", distances=distances, **details)
    runs += run_all("all", features=["tokens", "embedding", "output"], **details)
    assert len(runs) >= 60
    for run in runs:
        assert [round_.labelled for round_ in run.rounds] == [1, 17, 33, 40]
        assert sorted(row for round_ in run.rounds for row in round_.selected) == list(range(40))


def test_a_budget_under_one_example_buys_one(run_all, acquisition, kind):
    protocol = Protocol(init=5, budget="0.01%", rounds=2)
    run = run_all(acquisition.name, tasks=[TASKS[kind]], protocol=protocol)[-1]
    assert [len(round_.selected) for round_ in run.rounds] == [5, 1, 1]
