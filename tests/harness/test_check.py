"""`harness check` catches each deliberate fault, and names it."""

import random
from contextlib import suppress
from dataclasses import replace
from unittest import SkipTest

import numpy as np
import pytest
import torch
from datasets import Dataset
from scipy.spatial.distance import cdist

import harness
from harness.registry import Registry
from harness.testing import Fault, checks, growth
from tests.support import install
from tests.toys import Drifting, DriftingWithCheckpoints, splits, topic_row


def faults(plugin, *titles):
    """By check; with no `titles`, all but the slow one."""
    found = {}
    for check in checks(plugin):
        if check.title.startswith(titles) if titles else "growth" not in check.title:
            try:
                with suppress(SkipTest):
                    check()
            except Fault as fault:
                found[check.title] = str(fault)
    return found


def acquisition(select, needs=("probabilities",)):
    return harness.Acquisition("faulty", select, kinds={"multiclass"}, needs=needs)


def least_sure(pool, n):
    return np.argsort(pool.probabilities().max(axis=1))[:n]


def repeats(pool, n):
    return pool.rng.choice(len(pool), n)


def in_place(pool, n):
    pool.probabilities().sort(axis=1)


def through_torch(pool, n):
    return torch.from_numpy(pool.probabilities()).mul_(0.5).amax(dim=1).argsort()[:n]


def nan_entropy(pool, n):
    p = pool.probabilities()
    return np.argsort((p * np.log(p)).sum(axis=1))[:n]


def nan_entropy_in_torch(pool, n):
    p = torch.tensor(pool.probabilities())
    return (-p * p.log()).sum(dim=1).topk(n).indices


def only_where_they_differ(pool, n):
    return np.unique(pool.probabilities()[:, 0], return_index=True)[1][:n]


def keeps_an_array(pool, n):
    pool.state["seen"] = pool.ids
    return least_sure(pool, n)


@pytest.mark.parametrize(
    ("select", "title", "said"),
    [
        (repeats, "odd pools", "more than once"),
        (lambda pool, n: [0] * n, "valid picks", "position 0 more than once"),
        (lambda pool, n: np.arange(n + 1), "valid picks", "11 positions, not 10"),
        (
            lambda pool, n: np.random.permutation(len(pool))[:n],
            "repeatable",
            "global randomness (np.random)",
        ),
        (
            lambda pool, n: random.sample(range(len(pool)), n),
            "repeatable",
            "global randomness (Python's random)",
        ),
        (lambda pool, n: torch.randperm(len(pool))[:n], "repeatable", "global randomness (torch)"),
        (
            lambda pool, n: np.random.default_rng().permutation(len(pool))[:n],
            "repeatable",
            "no seed",
        ),
        (lambda pool, n: pool.ids[:n], "valid picks", "positions in the pool, and not ids"),
        (lambda pool, n: pool.confidence().argsort()[:n], "valid picks", "Declare the kinds="),
        (in_place, "valid picks", "writes to an array"),
        (through_torch, "leaves the pool's arrays alone", "writes to an array"),
        (nan_entropy, "zero probabilities", "NaN"),
        (nan_entropy_in_torch, "zero probabilities", "NaN"),
        (only_where_they_differ, "odd pools", "2 positions, not 10. Seen with copies of only two"),
        (keeps_an_array, "valid picks", "only JSON values"),
        (
            lambda pool, n: pool.features().sum(axis=1).argsort()[:n],
            "declared needs",
            '{"embedding", "probabilities"}',
        ),
        (
            lambda pool, n: pool.distances(None, [0]).ravel().argsort()[:n],
            "declared needs",
            "uses distance,",
        ),
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_a_faulty_acquisition(select, title, said):
    assert said in faults(acquisition(select))[title]


def nan_that_is_handled(pool, n):
    p = pool.probabilities()
    return np.argsort(np.nansum(p * np.log(p), axis=1))[:n]


def seeds_torch(pool, n):
    torch.manual_seed(int(pool.rng.integers(1 << 30)))
    return torch.randperm(len(pool))[:n]


@pytest.mark.parametrize("select", [least_sure, nan_that_is_handled, seeds_torch])
def test_what_only_looks_like_a_fault_passes(select):
    assert not faults(select)


def test_needs_are_optional_and_are_suggested():
    (check,) = (c for c in checks(acquisition(least_sure, ())) if c.title == "declared needs")
    assert 'needs={"probabilities"}' in check()


def square(pool, n):
    vectors = pool.features()[:, :4]
    return (vectors @ vectors.T).sum(axis=1).argsort()[:n]


def square_in_torch(pool, n):
    vectors = torch.tensor(pool.features()[:, :4], dtype=torch.float64)
    return (vectors @ vectors.T).sum(dim=1).argsort()[:n]


def gradients(pool, n):
    outer = pool.probabilities()[:, :, None] * pool.features()[:, None]
    return outer.sum(axis=(1, 2)).argsort()[:n]


@pytest.mark.parametrize(
    ("select", "said"),
    [
        (square, "n × n matrix"),
        (square_in_torch, "n × n matrix"),
        (gradients, "n × classes × width"),
    ],
)
def test_memory_that_grows_too_fast(monkeypatch, select, said):
    monkeypatch.setattr(growth, "process_time", lambda: 0)
    assert said in faults(acquisition(select), "growth")["growth of time and memory"]


@pytest.mark.parametrize(
    ("seconds", "is_square"),
    [
        (lambda size: size**2 / 1e6, True),
        (lambda size: size**2 / 1e9, True),
        (lambda size: size / 100, False),
        (lambda size: size * min(size, 16_000) / 4e7, False),
    ],
)
def test_time_that_grows_too_fast(monkeypatch, seconds, is_square):
    spent = []
    monkeypatch.setattr(growth, "process_time", lambda: sum(spent))
    plugin = acquisition(lambda pool, n: spent.append(seconds(len(pool))) or range(n))
    assert ("time grows with the square" in str(faults(plugin, "growth"))) == is_square


def distance(measure, **details):
    def prepare(vectors, context):
        return lambda rows, columns: measure(vectors[rows], vectors[columns])

    return harness.Distance("faulty", prepare, **details)


@pytest.mark.parametrize(
    ("plugin", "said"),
    [
        (distance(lambda a, b: np.maximum(a[:, None] - b, 0).sum(axis=2)), "not symmetric"),
        (distance(lambda a, b: np.exp(-cdist(a, b))), "1 − similarity"),
        (distance(lambda a, b: cdist(a, b, "cosine")), "Seen with some vectors of zeros"),
        (distance(lambda a, b: cdist(a, b) / len(a)), "asked for beside it"),
        (distance(lambda a, b: cdist(a, b) * np.random.rand()), "global randomness"),
        (distance(lambda a, b: cdist(a, b) ** 2, metric=True), "metric=True"),
        (distance(cdist, coordinates=lambda vectors: vectors[:, :1]), "do not rank pairs"),
    ],
)
def test_a_faulty_distance(plugin, said):
    assert said in str(faults(plugin))


class ByPlace(DriftingWithCheckpoints):
    def dropout(self, rows, rng):
        return self._probabilities(rows)


class Forgetful(DriftingWithCheckpoints):
    def load(self, folder):
        pass


class NeedsTwo(Drifting):
    def fit(self, rows, labels, rng):
        self.weight = 1 / (len(set(labels)) - 1)


@pytest.mark.parametrize(
    ("build", "provides", "said"),
    [
        (Drifting, {"embedding"}, "declares embedding, but gave none"),
        (ByPlace, set(), "predictions change with the others in its batch"),
        (ByPlace, {"dropout"}, "dropout is off"),
        (Forgetful, {"probabilities"}, "A loaded model differs"),
        (NeedsTwo, set(), "Seen with only one labelled example"),
    ],
)
def test_a_faulty_model(build, provides, said):
    assert said in str(
        faults(harness.Model("faulty", build, kinds={"multiclass"}, provides=provides))
    )


def shuffled(_):
    rows = splits(topic_row)["train"].to_list()
    random.shuffle(rows)
    return {"train": Dataset.from_list(rows[:300]), "test": Dataset.from_list(rows[300:])}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"load": shuffled}, "changes from one load to the next"),
        (
            {"load": lambda _: dict.fromkeys(["train", "test"], splits(topic_row)["test"])},
            "120 of its 120",
        ),
        ({"load": lambda _: {"train": splits(topic_row)["train"]}}, "no test split"),
        (
            {"metrics": [harness.Metric("error", lambda a, b: np.mean(a != b))]},
            "higher_is_better=True",
        ),
    ],
)
def test_a_faulty_task(change, said):
    task = Registry.installed().get(harness.Task, "toy")
    assert said in str(faults(replace(task, name="faulty", **change)))


BY_HASH = """
import harness

def select(pool, n):
    codes = pool.inputs["code"]
    return sorted(range(len(pool)), key=lambda at: hash(codes[at]))[:n]

@harness.hookimpl
def harness_acquisitions():
    return [
        harness.Acquisition("by-hash", select, kinds={"multiclass"}),
        harness.Acquisition("twice", lambda pool, n: [0] * n, kinds={"multiclass"}),
    ]
"""


def test_the_command_tells_each_fault_once_and_fails(cli, site):
    install(site, "careless", BY_HASH)
    done = cli("check", "careless", "--json")
    failed = [each for each in done.json()["checks"] if each["status"] == "failed"]
    assert done.status == 1 and [(each["plugin"], each["check"]) for each in failed] == [
        ("acquisition 'by-hash'", "repeatable"),
        ("acquisition 'twice'", "valid picks"),
    ]
    assert "Another process gives other picks" in failed[0]["message"]


def test_a_task_with_no_data_is_skipped(cli):
    done = cli("check", "java250")
    assert done.status == 0 and "harness data get java250" in done.out and "4 skipped" in done.out
