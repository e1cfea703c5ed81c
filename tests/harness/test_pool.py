import numpy as np
import pytest
from scipy.spatial.distance import cdist

from harness import measure
from harness.testing.samples import inputs_of
from tests.pools import vector_pool
from tests.support import evaluate

POINTS = np.random.default_rng(0).dirichlet(np.ones(4), 60)


def test_outputs_are_lazy_and_the_declared_ones_share_a_pass():
    pool = vector_pool(POINTS[:50], POINTS[50:], needs={"probabilities", "embedding"})
    calls = pool._sources.learner.calls
    assert len(pool) == 50 and not calls
    pool.probabilities(), pool.features(), pool.probabilities()
    assert calls == [{"probabilities", "embedding"}]


def test_distances_within_the_pool_and_to_the_labelled():
    pool = vector_pool(POINTS[:50], POINTS[50:])
    assert pool.distances() == pytest.approx(cdist(POINTS[:50], POINTS[:50]), abs=1e-5)
    expected = cdist(POINTS[[7, 3]], POINTS[50:])
    assert pool.distances([7, 3], to=pool.labelled) == pytest.approx(expected, abs=1e-5)
    assert pool.distances(7, slice(2), to=pool.labelled) == pytest.approx(
        expected[:1, :2], abs=1e-5
    )
    assert pool.distances([], None).shape == (0, 50)


def test_blocks_cover_each_row_once():
    points = np.random.default_rng(0).random((3000, 2))
    rows, blocks = zip(*vector_pool(points, points[:1]).distance_blocks(), strict=True)
    assert len(blocks) > 1 and list(np.concatenate(rows)) == list(range(3000))
    np.testing.assert_allclose(np.vstack(blocks), cdist(points, points), atol=1e-4)


def test_ids_and_state_last_through_a_run(tmp_path):
    text_of, turns = {}, []

    def spy(pool, n):
        for view in (pool, pool.labelled):
            for id_, code in zip(view.ids, view.inputs["code"], strict=True):
                assert text_of.setdefault(id_, code) == code
        assert list(pool.labelled.ids[30:]) == pool.state.setdefault("picked", [])
        pool.state["picked"] += pool.ids[:n].tolist()
        turns.append(len(pool.state["picked"]))
        return range(n)

    assert evaluate(tmp_path, spy)[-1].error is None
    assert turns == [10, 20, 30, 40] and len(text_of) == 400


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("distinct", [4, 500])  # few snippets are tabulated
def test_fields_are_averaged_and_a_pair_takes_the_closer_alignment(paired, distinct):
    first, second = np.random.default_rng(0).integers(distinct, size=(2, 30))
    inputs = inputs_of(first.astype(str).tolist(), second.astype(str).tolist())
    values = np.array(inputs.snippets, np.float32)
    block = measure.between_examples(lambda a, b: abs(values[a, None] - values[b]), inputs, paired)
    straight = abs(first[:, None] - first) + abs(second[:, None] - second)
    crossed = abs(first[:, None] - second) + abs(second[:, None] - first)
    expected = (np.minimum(straight, crossed) if paired else straight) / 2
    assert np.array_equal(block(np.arange(30), np.arange(2)), expected[:, :2])
    assert np.array_equal(block(np.arange(2), np.arange(30)), expected[:2])


def test_every_run_is_charged_for_preparing_a_distance(tmp_path, monkeypatch):
    clock = iter([0, 1000])  # read once before the one preparation, and once after
    monkeypatch.setattr(measure, "perf_counter", lambda: next(clock))
    runs = evaluate(tmp_path, "kcenter", distances=["bleu"], seeds=[0, 1])[2:]
    assert [[s.select >= 1000 for s in run.seconds[:3]] for run in runs] == [
        [False, True, False]
    ] * 2
