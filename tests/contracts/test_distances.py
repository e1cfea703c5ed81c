"""Beyond the public suite: copies are exactly 0 apart, and no two snippets that differ are."""

import numpy as np

import harness
from harness import measure
from harness.testing import samples
from tests.pools import defaults

SNIPPETS = ["a b", "a b", *samples.ODD_SNIPPETS, *samples.snippets(20)]
VECTORS = np.random.default_rng(0).standard_normal((len(SNIPPETS), 7), np.float32)
VECTORS[1], VECTORS[2:4] = VECTORS[0], 0


def test_only_copies_are_zero_apart(distance, offline_options):
    items, rows = SNIPPETS if distance.reads == "inputs" else VECTORS, np.arange(len(SNIPPETS))
    options = defaults(distance) | offline_options.get(distance.name, {})
    table = measure.prepare(distance, items, harness.Context("multiclass"), options)(rows, rows)
    assert not table.diagonal().any() and table[0, 1] == 0
    assert table[0, 2] > 0 and table[0, 8:].all()
