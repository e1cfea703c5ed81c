"""Invariant 8: one plugin's fault is no other's."""

import ast

import pytest

import harness
from harness.registry import FAMILIES, Registry
from tests.support import ROOT, SMALL_FLAGS, install

DECLARES = "import harness\n@harness.hookimpl\ndef {hook}():\n    return {value}\n"


def acquisitions(value):
    return DECLARES.format(hook="harness_acquisitions", value=value)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "No module named 'no_such_library'"),
        ("def f(:", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("def harness_acquisitions(): return []", "no function marked"),
        (DECLARES.format(hook="harness_acquisition", value="[]"), "unknown hook"),
        (acquisitions("['margin']"), "list of harness.Acquisition"),
        (acquisitions("harness.Acquisition('a', len)"), "list of harness.Acquisition"),
        (acquisitions("[harness.Acquisition('a', len, kinds={'multi'})]"), "kind 'multi'"),
        (acquisitions("1 / 0"), "(broken_package.py, line 4)"),
        (acquisitions("[harness.Acquisition('a', len, needs='distance')]"), "a set"),
    ],
)
def test_a_broken_plugin_is_reported_and_the_rest_work(cli, site, source, cause):
    install(site, "broken-package", source)
    listed = cli("list", "--json")
    assert listed.status == 0 and listed.err.count("\n") == 1
    assert "of broken-package" in listed.err and cause in listed.err
    assert "margin" in [plugin["name"] for plugin in listed.json()["acquisitions"]]


def test_code_that_fails_to_import_fails_only_its_own_runs(cli, site):
    install(site, "lazy", acquisitions("[harness.Acquisition('lazy', 'not_there:select')]"))
    done = cli("eval", *SMALL_FLAGS, "--acq", "lazy", "--seed", 0, "--json")
    baseline, lazy = done.json()["runs"]
    assert baseline["status"] == "finished" and "not_there" in lazy["error"]


def test_a_task_that_cannot_load_is_skipped_unless_it_was_named(cli, site):
    task = "harness.Task('bad', lambda _: 1 / 0, kind='binary', metrics=[harness.Metric('m', len)])"
    install(site, "bad-task", DECLARES.format(hook="harness_tasks", value=f"[{task}]"))
    planned = cli("eval", "--acq", "random", "--dry-run")
    assert planned.status == 0 and "Skipping task 'bad' raised ZeroDivisionError" in planned.err
    assert cli("eval", "--acq", "random", "--task", "bad", "--task", "toy").status == 2


def test_two_plugins_with_one_name(cli, site):
    install(site, "rival", acquisitions("[harness.Acquisition('margin', len)]"))
    for refused in (cli("eval", *SMALL_FLAGS, "--acq", "margin"), cli("list")):
        assert refused.status == 2
        assert "rival" in refused.err and "active-code-harness" in refused.err
    assert cli("eval", *SMALL_FLAGS, "--acq", "random", "--seed", 0).status == 0


def test_observers_see_every_round_and_cannot_harm_a_run(cli, site):
    source = """
        import harness

        @harness.hookimpl
        def harness_run_started(run):
            print("started", run.acquisition)

        @harness.hookimpl
        def harness_round_finished(run):
            print("round", len(run.rounds))
            run.rounds.clear()
            raise ConnectionError("tracker is down")

        @harness.hookimpl
        def harness_run_finished(run):
            print("ended", run.status)
    """
    install(site, "tracker", source)
    done = cli("eval", *SMALL_FLAGS, "--acq", "random", "--seed", 0, "--json")
    assert done.status == 0 and len(done.json()["runs"][0]["rounds"]) == 5
    events = [
        line for line in done.err.splitlines() if line.startswith(("started", "round", "ended"))
    ]
    assert events == ["started random", *(f"round {n}" for n in range(1, 6)), "ended finished"]
    assert "Warning: an observer of tracker raised ConnectionError" in done.err


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(harness.HarnessError, match="Did you mean 'coreset'"):
        Registry.installed().get(harness.Acquisition, "core-set")


def test_the_core_names_plugins_only_in_its_defaults():
    registry = Registry.installed()
    names = {name for family in FAMILIES for name in registry.names(family)}
    naming = {
        path.name
        for path in (ROOT / "harness").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and node.value in names
    }
    assert naming == {"defaults.py"}
