import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.examples import Examples
from harness.protocol import Protocol
from harness.testing.samples import inputs_of


@pytest.mark.parametrize(("pool", "batch"), [(62_500, 625), (90_102, 901), (2061, 20), (700, 7)])
def test_the_fixed_protocol(pool, batch):
    assert Protocol().schedule(pool) == tuple(500 + batch * round_ for round_ in range(11))


def test_a_share_is_not_cut_short_by_floating_point():
    assert Protocol(budget="29%").batch(100) == 29


@given(st.integers(1, 50), st.integers(1, 20), st.integers(0, 10), st.integers(0, 100))
def test_a_schedule_is_full_rounds_until_the_pool_runs_out(init, batch, rounds, spare):
    expected = [init]
    while len(expected) <= rounds and expected[-1] < init + spare:
        expected.append(min(expected[-1] + batch, init + spare))
    assert list(Protocol(init, str(batch), rounds).schedule(init + spare)) == expected


def test_validation_is_carved_from_train_by_group():
    rows = np.arange(1000)
    train = Examples(inputs_of([str(row) for row in rows]), rows, rows // 10)
    pool, held_out = Protocol(on="validation").divide({"train": train, "test": None})
    assert sorted([*pool, *held_out.labels]) == list(rows) and len(held_out) == 100
    assert not set(train.groups[pool]) & set(held_out.groups)
