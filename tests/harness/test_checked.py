"""Invariant 5: a plugin's fault fails its own run, by name."""

import sys

import numpy as np
import pytest

import harness
from tests import toys
from tests.support import SMALL_FLAGS, command, evaluate, install


@pytest.mark.parametrize(
    ("select", "cause"),
    [
        (lambda pool, n: range(n - 1), "9 positions, not 10"),
        (lambda pool, n: pool.with_labelled().distances(to=pool.labelled), "another pool's"),
        (lambda pool, n: [], "0 positions"),
        (lambda pool, n: [3] * n, "position 3 more than once"),
        (lambda pool, n: range(-1, n - 1), "position -1, outside"),
        (lambda pool, n: range(len(pool) - n + 1, len(pool) + 1), "outside range(370)"),
        (lambda pool, n: np.arange(n) * 1.0, "not integer"),
        (lambda pool, n: np.ones(n, bool), "not integer"),
        (lambda pool, n: np.arange(n)[:, None], "shape (10, 1)"),
        (lambda pool, n: None, "NoneType"),
        (lambda pool, n: 1 / 0, "ZeroDivisionError: division by zero (test_checked.py, line"),
        (lambda pool, n: sys.exit(0), "SystemExit"),
        (lambda pool, n: pool.probabilities().sort(), "read-only"),
        (lambda pool, n: pool.labelled.labels.fill(0), "read-only"),
        (lambda pool, n: pool.confidence(), "model 'ngram' does not provide"),
        (lambda pool, n: pool.state.update(a=pool.ids) or range(n), "only JSON values"),
    ],
)
def test_a_faulty_acquisition(tmp_path, select, cause):
    plugins = [harness.Acquisition("faulty", select)]
    baseline, faulty, margin = evaluate(tmp_path, "faulty", "margin", plugins=plugins)
    assert (baseline.status, faulty.status, margin.status) == ("finished", "failed", "finished")
    assert faulty.error.startswith("acquisition 'faulty'") and cause in faulty.error
    assert len(faulty.rounds) == 1


@pytest.mark.parametrize("value", [np.nan, np.inf, -1.0, None])
def test_a_faulty_distance_is_named_in_place_of_its_caller(tmp_path, value):
    def prepare(vectors, context):
        return lambda rows, columns: np.full((len(rows), len(columns)), value) if value else rows

    plugins = [harness.Distance("faulty", prepare)]
    run = evaluate(tmp_path, "kcenter", distances=["faulty"], plugins=plugins)[-1]
    assert run.status == "failed" and run.error.startswith("distance 'faulty'")


@pytest.mark.parametrize(
    ("method", "returned", "cause"),
    [
        ("outputs", lambda rows: {"probabilities": np.full((len(rows), 6), np.nan)}, "not finite"),
        ("outputs", lambda rows: {"probabilities": np.ones((3, 6))}, "shape (3, 6)"),
        (
            "outputs",
            lambda rows: {"probabilities": np.ones((len(rows), 2)) / 2},
            "2 classes, not 6",
        ),
        ("outputs", lambda rows: {"probabilities": -np.ones((len(rows), 6))}, "outside 0 to 1"),
        ("outputs", lambda rows: {"probabilities": np.ones((len(rows), 6))}, "do not sum to 1"),
        ("outputs", lambda rows: {}, "declares probabilities, but gave none"),
        ("predict", lambda inputs: np.full(len(inputs), np.nan), "no class number"),
        ("predict", lambda inputs: np.full(len(inputs), 0.7), "no class number"),
        ("predict", lambda inputs: ["sort"] * len(inputs), "no class number"),
        ("predict", lambda inputs: np.zeros((len(inputs), 1), int), "shape (120, 1), not (120,)"),
    ],
)
def test_a_faulty_model(tmp_path, method, returned, cause):
    learner = type("Faulty", (toys.Drifting,), {method: lambda self, given, *_: returned(given)})
    plugins = [harness.Model("faulty", learner, provides={"probabilities"})]
    run = evaluate(tmp_path, "margin", models=["faulty"], plugins=plugins)[-1]
    assert run.error.startswith("model 'faulty'") and cause in run.error


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"feature": {"generaton": "tokens"}}, "no kind 'generaton'"),
        ({"needs": {"multiclass": {"probabilities"}}}, "needs has no 'binary'"),
        (
            {
                "needs": {"binary": {"distance"}, "generation": ()},
                "kinds": {"binary", "generation"},
            },
            "for every kind",
        ),
    ],
)
def test_a_declaration_by_kind_leaves_no_gap(details, cause):
    with pytest.raises((ValueError, harness.HarnessError), match=cause):
        harness.Acquisition("gappy", print, **details)


def test_a_vandal_harms_no_other_run(tmp_path):
    def vandal(pool, n):
        for view in (pool, pool.labelled):
            for array in (view.features(), view.probabilities(), view.ids, pool.labelled.labels):
                array.setflags(write=True)
                array[:] = 0
            view.inputs.clear()
        pool.distances([0, 1], [2])[:] = 0
        return range(n)

    runs = evaluate(tmp_path / "a", vandal, "kcenter")
    assert runs[1].status == "finished"
    assert runs[-1].rounds == evaluate(tmp_path / "b", "kcenter")[-1].rounds


def test_prints_go_to_standard_error_and_a_failure_sets_the_status(site):
    source = """
        import os, sys, harness
        print("on import")

        def select(pool, n):
            print("from print")
            print("from the first stdout", file=sys.__stdout__)
            os.system("echo from a child")
            return [0] * n

        @harness.hookimpl
        def harness_acquisitions():
            return [harness.Acquisition("noisy", select)]
    """
    install(site, "noisy", source)
    done = command("eval", *SMALL_FLAGS, "--acq", "noisy", "--acq", "margin", "--seed", 0, "--json")
    assert done.status == 1 and "Traceback" not in done.err
    assert [run["status"] for run in done.json()["runs"]] == ["finished", "failed", "finished"]
    for line in ("on import", "from print", "from the first stdout", "from a child"):
        assert line in done.err
