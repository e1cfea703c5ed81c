"""The contract suite runs over every installed acquisition and distance, a third party's too."""

import pytest

import harness
from harness.registry import Registry
from tests.support import evaluate

TASKS = {
    "multiclass": "toy",
    "binary": "toy-pairs",
    "multilabel": "toy-tags",
    "generation": "toy-summary",
}


def pytest_generate_tests(metafunc):
    registry = Registry.installed()
    acquisitions, distances = (
        [registry.get(family, name) for name in registry.names(family)]
        for family in (harness.Acquisition, harness.Distance)
    )
    if "acquisition" in metafunc.fixturenames:
        suited = [(a, kind) for a in acquisitions for kind in TASKS if kind in a.kinds]
        names = [f"{acquisition.name}-{kind}" for acquisition, kind in suited]
        metafunc.parametrize(("acquisition", "kind"), suited, ids=names)
    if "measuring_acquisition" in metafunc.fixturenames:
        measuring = [each for each in acquisitions if each.takes("distance")]
        metafunc.parametrize("measuring_acquisition", measuring, ids=lambda each: each.name)
    if "distance" in metafunc.fixturenames:
        metafunc.parametrize("distance", distances, ids=lambda distance: distance.name)


@pytest.fixture
def offline_options(tiny_encoder):
    """By distance: the options under which it needs no download."""
    return {"codebertscore": {"encoder": str(tiny_encoder)}}


@pytest.fixture
def run_all(tmp_path_factory, offline_options):
    """A grid's runs, with a model that serves every acquisition. None may fail."""

    def run(*acquisitions, **details):
        assignments = [
            f"{name}.{key}={value}"
            for name in details.get("distances", ())
            for key, value in offline_options.get(name, {}).items()
        ]
        details = {"models": ["complete"], "assignments": assignments} | details
        runs = evaluate(
            details.pop("out", tmp_path_factory.mktemp("out")), *acquisitions, **details
        )
        assert [run.error for run in runs if run.status != "finished"] == []
        return runs

    return run
