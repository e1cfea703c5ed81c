"""The built-ins pass `harness.testing`, the suite that `harness check` runs."""

from contextlib import suppress
from unittest import SkipTest

import pytest

import harness
import harness.testing
from harness.registry import FAMILIES, Registry
from harness.testing import acquisitions, growth

REGISTRY = Registry.installed()
NAMES = {family.family: REGISTRY.names(family) for family in FAMILIES}
# The other models are compositions of the same parts, or need a download.
MODELS = ["ngram", "nbsvm", "xgboost", "cnn", "code2vec", "frozen", "hf"]
QUICK = {"sample": 256, "epochs": 1, "trees": 3, "summary_tokens": 4, "beams": 2}


@pytest.fixture(autouse=True)
def untimed(monkeypatch):
    """Benchmarks measure time. Here a clock would let a busy machine fail a test."""
    monkeypatch.setattr(growth, "process_time", lambda: 0)


def passes(family, name, encoder, but=()):
    plugin = REGISTRY.get(family, name)
    values = QUICK | {"encoder": str(encoder)}
    options = {f"{plugin.stem}.{key}": values[key] for key in plugin.options if key in values}
    advice = {}
    for check in harness.testing.checks(name, options):
        if not check.title.startswith(but):
            with suppress(SkipTest):
                advice[check.title] = check()
    return advice


@pytest.mark.parametrize("name", NAMES["acquisition"])
def test_an_acquisition(name, monkeypatch):
    # Each would take seconds to start. test_runs.py has them all in one other process.
    monkeypatch.setattr(acquisitions, "_in_another_process", acquisitions._first_picks)
    assert list(passes(harness.Acquisition, name, None).values()) == [None] * 7


@pytest.mark.parametrize("name", NAMES["distance"])
def test_a_distance(name, tiny_encoder):
    slow = ("growth",) if name == "codebertscore" else ()
    assert len(passes(harness.Distance, name, tiny_encoder, but=slow)) == 7 - len(slow)


@pytest.mark.parametrize("name", MODELS)
def test_a_model(name, tiny_encoder):
    slow = () if name == "ngram" else ("growth",)
    name = f"hf:{tiny_encoder}" if name == "hf" else name
    assert len(passes(harness.Model, name, tiny_encoder, but=slow)) >= 4


@pytest.mark.parametrize("name", ["stdlib-topic", "csn-ruby"])
def test_a_task(request, name):
    if name == "csn-ruby":
        request.getfixturevalue("real_data")
    assert len(passes(harness.Task, name, None)) == 5
