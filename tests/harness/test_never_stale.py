"""Invariant 3: the reuse key and the board key."""

from dataclasses import replace
from pathlib import Path

import pytest

import harness
from harness import provenance
from harness.grid import Request, expand
from harness.registry import Registry
from harness.store import read_runs
from tests.support import SMALL, SMALL_FLAGS, command, evaluate, install, registry_with, rounds_of

PLUGIN = """
    import harness

    def select(pool, n):
        import its_helper
        return range({start} + its_helper.SHIFT, {start} + its_helper.SHIFT + n)

    @harness.hookimpl
    def harness_acquisitions():
        return [harness.Acquisition("mine", select)]
"""


def keys(registry=None, **changes):
    details = {"tasks": ["toy"], "distances": ["euclidean"], "protocol": SMALL} | changes
    run = expand(registry or Registry.installed(), Request(["coreset"], **details)).jobs[-1].blank
    return run.revision, run.setting.key


def test_finished_runs_are_reused(tmp_path, monkeypatch):
    first = evaluate(tmp_path, "margin", models=["drifting"])
    monkeypatch.setenv("TOY_FIT_LOG", str(tmp_path / "fits"))
    assert evaluate(tmp_path, "margin", models=["drifting"]) == first
    assert not (tmp_path / "fits").exists()


def test_an_edit_to_a_plugin_or_its_helper_gives_a_fresh_run_and_row(site):
    def run(start, shift):
        install(site, "mine", PLUGIN.format(start=start))
        (site / "its_helper.py").write_text(f"SHIFT = {shift}")
        finished = command("eval", *SMALL_FLAGS, "--acq", "mine", "--seed", "0", "--json")
        assert len(Path("results/toy/leaderboard.md").read_text().split("– | mine |")) == 2
        return rounds_of(finished)[-1], Path("results/toy/leaderboard.md").read_text(), finished.err

    original, edited, helper_edited, reverted = run(0, 0), run(50, 0), run(50, 50), run(0, 0)
    assert original[0] != edited[0] != helper_edited[0] != original[0]
    assert "Reusing 1 " in edited[2] and "Reusing 2 " in reverted[2]
    assert reverted[:2] == original[:2] and edited[1] != original[1]


def test_an_edit_before_a_late_import_stores_nothing_under_the_old_key(site):
    editor = f"""
    @harness.hookimpl
    def harness_run_started():
        with open({str(site / "its_helper.py")!r}, "w") as file:
            file.write("SHIFT = 50")
    """
    install(site, "mine", PLUGIN.format(start=0) + editor)
    (site / "its_helper.py").write_text("SHIFT = 0")
    stopped = command("eval", *SMALL_FLAGS, "--acq", "mine", "--seed", "0")
    assert stopped.status == 2 and "its_helper.py was edited" in stopped.err
    assert [len(run.rounds) for run in read_runs(Path("results"))] == [1, 5]


def test_an_edit_to_a_metric_gives_a_fresh_run(site):
    source = """
        import dataclasses, harness, toy_plugins

        @harness.hookimpl
        def harness_tasks():
            metrics = [harness.Metric("own", "its_metric:score")]
            toy = toy_plugins.harness_tasks()[0]
            return [dataclasses.replace(toy, name="own", metrics=metrics)]
    """
    install(site, "own-task", source)
    flags = "--task", "own", "--acq", "random", "--init", 5, "--rounds", 0, "--seed", 0, "--json"
    for value in (10, 99):
        (site / "its_metric.py").write_text(f"def score(*_): return {value}")
        assert rounds_of(command("eval", *flags))[0][0]["metrics"] == {"own": value}


def test_results_inside_a_plugins_package_do_not_count_as_its_source(site):
    install(site, "mine", PLUGIN.format(start=0))
    (site / "its_helper").mkdir()
    (site / "its_helper/__init__.py").write_text("SHIFT = 0")
    flags = "eval", *SMALL_FLAGS, "--acq", "mine", "--seed", 0, "--out", site / "its_helper/results"
    assert ["Reusing 2 " in command(*flags).err for _ in range(2)] == [False, True]


def test_a_bare_function_is_never_reused(tmp_path):
    calls = []

    def bare(pool, n):
        calls.append(n)
        return range(n)

    evaluate(tmp_path, bare)
    evaluate(tmp_path, bare)
    assert len(calls) == 8


@pytest.mark.parametrize(
    "change",
    [
        {"protocol": replace(SMALL, init=31)},
        {"protocol": replace(SMALL, budget="11")},
        {"protocol": replace(SMALL, rounds=5)},
        {"protocol": replace(SMALL, on="validation")},
        {"protocol": replace(SMALL, pool_size=300)},
        {"protocol": replace(SMALL, test_size=50)},
        {"assignments": ["ngram.c=1"]},
    ],
)
def test_protocol_and_model_options_change_both_keys(change):
    assert not set(keys(**change)) & set(keys())


@pytest.mark.parametrize(
    "change",
    [
        {"assignments": ["coreset.outliers=0.1"]},
        {"distances": ["cosine"]},
        {"features": ["tokens"]},
    ],
)
def test_a_method_changes_only_the_reuse_key(change):
    (revision, board), (usual_revision, usual_board) = keys(**change), keys()
    assert revision != usual_revision and board == usual_board


def test_the_same_thing_spelled_otherwise_changes_neither():
    assert keys(assignments=["ngram.c=3"], protocol=replace(SMALL, budget="2.5%")) == keys()


def test_a_library_upgrade_changes_only_the_reuse_key(monkeypatch):
    revision, board = keys()
    versions = provenance.libraries(provenance.DISTRIBUTION)
    assert {"numpy", "numba", "torch"} <= versions.keys()
    monkeypatch.setitem(versions, "numpy", "99")
    assert keys()[0] != revision and keys()[1] == board


def test_a_declared_version_changes_the_board_key():
    model = Registry.installed().get(harness.Model, "ngram")

    def board(version):
        return keys(registry_with(replace(model, name="m", version=version)), models=["m"])[1]

    assert board(1) == board(1) != board(2)


def test_changed_data_changes_both_keys(tmp_path, monkeypatch):
    folder = tmp_path / "data/codesearchnet/ruby"
    folder.mkdir(parents=True)
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path / "data"))

    def keys_for(word):
        for name in ("train", "valid", "test"):
            line = f'{{"code_tokens": ["def", "f"], "docstring_tokens": ["{word}"]}}\n'
            (folder / f"{name}.jsonl").write_text(line * 40)
        return keys(tasks=["csn-ruby"], models=["ngram"])

    assert not set(keys_for("one")) & set(keys_for("two"))
    assert keys_for("one") == keys_for("one")
