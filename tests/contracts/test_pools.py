"""What the built-ins promise beyond the public suite, on pools with chosen outputs."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.checks import check_picks
from harness.contracts import KINDS
from harness.testing.growth import peak_growth
from harness.testing.samples import ODDITIES, copies_of, outputs_of
from harness_plugins.distances.vectors import euclidean
from tests.pools import defaults, output_pool, select


def checked_twice(acquisition, kind, outputs, labelled, n, distance):
    """Valid picks, which two calls agree on."""
    first, second = (
        select(acquisition.name, output_pool(outputs, labelled, distance, kind=kind), n)
        for _ in range(2)
    )
    check_picks(first, n, len(outputs["features"]) - labelled)
    assert list(first) == list(second)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("labelled", "n"), [(0, 7), (1, 59)])
def test_odd_outputs_with_few_labels_or_none_give_no_warning(acquisition, kind, labelled, n):
    outputs = outputs_of(np.random.default_rng(0), 60, kind)
    distances = ["euclidean", "cosine", "manhattan"][: 3 if acquisition.takes("distance") else 1]
    for change in ODDITIES.values():
        for distance in distances:
            checked_twice(acquisition, kind, change(outputs), labelled, n, distance)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 80), st.integers(0, 9), st.floats(0, 1))
def test_any_small_pool_with_copies(acquisition, kind, seed, size, labelled, share):
    rng = np.random.default_rng(seed)
    outputs = copies_of(
        outputs_of(rng, 40, kind), rng.integers(1 + seed % 40, size=size + labelled)
    )
    distance = ["euclidean", "manhattan"][seed % 2]
    checked_twice(acquisition, kind, outputs, labelled, max(1, int(share * size)), distance)


def test_without_coordinates_a_large_pool_takes_the_work_that_is_declared(measuring_acquisition):
    """A square would be 10 GB. The samples are small, so that the test is quick."""
    acquisition = measuring_acquisition
    kind = next(kind for kind in KINDS if kind in acquisition.kinds)
    size, blocks = 50_000, []

    def counting(vectors, context):
        block = euclidean(vectors[:, :2].copy(), context)
        return lambda rows, columns: blocks.append(len(rows) * len(columns)) or block(rows, columns)

    outputs = outputs_of(np.random.default_rng(0), size, kind, classes=10, width=10)
    distance = harness.Distance("counting", counting)
    pool = output_pool(outputs, 200, distance, kind=kind)
    small = {"sample": 256}
    options = {name: small[name] for name in small.keys() & acquisition.options.keys()}
    assert peak_growth(lambda: select(acquisition.name, pool, 50, **options)) < 1.5e9
    declared = acquisition.work(200, 50, **defaults(acquisition) | options)
    assert max(blocks, default=0) <= 1 << 22 and sum(blocks) < 2 * size * max(declared, 1500)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_every_tensor_is_put_on_the_runs_device(acquisition, kind, device):
    """One that took the default device would be on `meta` here, and could not be used."""
    outputs = outputs_of(np.random.default_rng(0), 900, kind)
    expected = select(acquisition.name, output_pool(outputs, 200, kind=kind), 20)
    with torch.device("meta"):
        found = select(acquisition.name, output_pool(outputs, 200, kind=kind, device=device), 20)
    check_picks(found, 20, 700)
    # Rounding differs on a GPU, and a clustering can then take another path.
    assert device == "cuda" or list(found) == list(expected)
