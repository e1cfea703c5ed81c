"""Invariant 7: nothing quadratic in the pool, and no work that cannot fit."""

import gc
import shutil
import weakref
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import harness
from harness_plugins.acquisitions import kcenter
from harness_plugins.models.ngram.panels import Panels
from tests.pools import vector_pool
from tests.support import SMALL_FLAGS, evaluate


def test_a_rounds_arrays_are_freed_even_from_a_cycle(tmp_path):
    earlier, alive = [], []

    def cyclic(pool, n):
        alive.extend(array() is not None for array in earlier)
        earlier.append(weakref.ref(pool.features()))
        pool.itself = pool
        return kcenter.select(pool, n)

    gc.disable()
    try:
        evaluate(tmp_path, cyclic)
    finally:
        gc.enable()
    assert alive == [False] * 6


def test_the_whole_matrix_of_a_large_pool_is_refused():
    with pytest.raises(harness.HarnessError, match="distance_blocks"):
        vector_pool(np.zeros((20_000, 1)), np.zeros((1, 1))).distances()


def test_a_model_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**9))
    with pytest.raises(harness.HarnessError, match=r"13\.1 GB of memory, and 1\.0 GB is free"):
        Panels(1 << 15, 100_000)


def test_results_too_large_for_the_disk_are_refused_before_training(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    refused = cli("eval", *SMALL_FLAGS, "--acq", "margin")
    assert refused.status == 2 and "1.0 kB is free" in refused.err
    assert not (tmp_path / "results").exists()
