"""Invariant 6, for every built-in acquisition, distance and feature, on each kind of task."""

import pytest
from datasets import ClassLabel, Dataset

import harness
from harness.protocol import Protocol
from tests.support import evaluate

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
    "generation": ["", "!", "Do it."] + ["Return x."] * 37,
}


def odd_task(kind, snippets):
    def load(_):
        columns = {"code": snippets, "other": snippets[::-1], "label": LABELS[kind]}
        split = Dataset.from_dict(columns)
        if kind == "multiclass":
            split = split.cast_column("label", ClassLabel(5))
        return {"train": split, "test": split}

    name = {"multiclass": "accuracy", "binary": "f1", "generation": "smoothed_bleu"}[kind]
    metrics = [harness.Metric("score", f"harness_plugins.tasks.metrics:{name}")]
    inputs = ("code", "other") if kind == "binary" else ("code",)
    return harness.Task(
        "odd", load, kind=kind, metrics=metrics, inputs=inputs, paired=kind == "binary"
    )


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("name", SNIPPETS)
def test_one_label_to_start_with_and_a_pool_that_runs_out(tmp_path, kind, name):
    runs = evaluate(
        tmp_path,
        *("margin", "kcenter", "coreset"),
        plugins=[odd_task(kind, SNIPPETS[name])],
        tasks=["odd"],
        distances=["euclidean", "cosine", "bleu"],
        features=["tokens", "embedding", "output"],
        protocol=Protocol(init=1, budget="16"),
    )
    assert len(runs) >= 15
    for run in runs:
        assert run.error is None
        assert [round_.labelled for round_ in run.rounds] == [1, 17, 33, 40]
        assert sorted(row for round_ in run.rounds for row in round_.selected) == list(range(40))


def test_a_budget_under_one_example_buys_one(tmp_path):
    run = evaluate(tmp_path, "coreset", protocol=Protocol(init=5, budget="0.01%", rounds=2))[-1]
    assert [len(round_.selected) for round_ in run.rounds] == [5, 1, 1]
