"""Invariant 2: a run depends on its seed, and on nothing that ran before or beside it."""

import random

import numpy as np

import harness
from harness_plugins.distances.vectors import euclidean
from tests.support import SMALL_FLAGS, command, evaluate, install, rounds_of


def test_a_run_is_the_same_alone_and_in_a_grid(tmp_path):
    def greedy_for_randomness(pool, n):
        pool.rng.random(1000)
        list(pool.dropout(3))
        return range(n)

    alone = evaluate(tmp_path / "a", "kcenter", seeds=[1])[-1]
    last = evaluate(tmp_path / "b", greedy_for_randomness, "coreset", "kcenter", seeds=[0, 1])[-1]
    assert alone.rounds == last.rounds


def test_global_generators_are_seeded_by_seed_and_round(tmp_path):
    draws = []

    def careless(pool, n):
        draws.append((random.random(), np.random.rand()))
        return np.random.permutation(len(pool))[:n]

    for out in "ab":
        evaluate(tmp_path / out, careless, seeds=[0, 1])
    assert draws[:8] == draws[8:]
    assert len({value for pair in draws for value in pair}) == 16


def test_torch_is_seeded_for_a_plugin_that_imports_it_late(site):
    source = """
        import harness

        def select(pool, n):
            import torch
            return torch.randperm(len(pool))[:n]

        @harness.hookimpl
        def harness_acquisitions():
            return [harness.Acquisition("late", select)]
    """
    install(site, "late-torch", source)
    flags = "eval", *SMALL_FLAGS, "--acq", "late", "--seed", "0", "--json", "--out"
    assert rounds_of(command(*flags, "a")) == rounds_of(command(*flags, "b"))


def test_a_damaged_cache_is_rebuilt(tmp_path, cold_cache):
    before = evaluate(tmp_path / "a", "kcenter")
    files = [path for path in cold_cache.rglob("*") if path.is_file()]
    for path in files:
        path.write_bytes(path.read_bytes()[:7])
    assert len(files) > 5
    assert [run.rounds for run in evaluate(tmp_path / "b", "kcenter")] == [r.rounds for r in before]


def test_what_a_vector_distance_caches_lasts_one_round(tmp_path):
    def prepare(vectors, context):
        kept = context.cached("vectors", lambda: {"vectors": vectors})["vectors"]
        return euclidean(kept, context)

    plugins, distances = [harness.Distance("caching", prepare)], ["euclidean", "caching"]
    _, plain, caching = evaluate(tmp_path, "kcenter", distances=distances, plugins=plugins)
    assert caching.rounds == plain.rounds
