"""What holds of every distance."""

import numpy as np
import pytest

import harness
from harness import measure
from harness.contracts import resolve
from tests.pools import defaults

SNIPPETS = ["a b", "a b", "", " ", "x", ";", "x " * 5000, "∀ 変数 = '😀' <s>", "\n\0"]
SNIPPETS += [f"def run(item): return item + {n} * value{n % 3}" for n in range(30)]
VECTORS = np.random.default_rng(0).standard_normal((len(SNIPPETS), 7), np.float32)
VECTORS[1], VECTORS[2:4] = VECTORS[0], 0
ROWS = np.arange(len(SNIPPETS))


@pytest.fixture
def prepare(distance, offline_options):
    items = SNIPPETS if distance.reads == "inputs" else VECTORS
    options = defaults(distance) | offline_options.get(distance.name, {})
    return lambda: measure.prepare(distance, items, harness.Context("multiclass"), options)


def test_it_is_symmetric_and_zero_between_copies(prepare):
    table = prepare()(ROWS, ROWS)  # which refuses a negative or infinite value
    np.testing.assert_allclose(table, table.T, atol=1e-5)
    assert not table.diagonal().any() and table[0, 1] == 0
    assert table[0, 2] > 0 and table[0, 9:].all()


def test_a_block_is_part_of_the_whole_and_repeats_exactly(prepare):
    block, rows = prepare(), np.array([20, 2, 20, 6, 0])
    whole = block(ROWS, ROWS)
    np.testing.assert_allclose(block(rows, ROWS[::-2]), whole[rows][:, ::-2], atol=1e-5)
    np.testing.assert_allclose(block(ROWS, rows[:1]), whole[:, rows[:1]], atol=1e-5)
    assert np.array_equal(prepare()(ROWS, ROWS), whole)


def test_what_it_declares_is_true(distance, prepare):
    table = prepare()(ROWS, ROWS)
    detours = (table[:, :, None] + table[None]).min(axis=1)
    assert not distance.metric or (table <= detours + 1e-5).all()
    if distance.coordinates:
        points = resolve(distance.coordinates)(VECTORS)
        straight = np.linalg.norm(points[:, None] - points, axis=2)
        assert np.diff(table.ravel()[straight.ravel().argsort()]).min() > -1e-5
