"""Invariant 1: one start for all, and no label that was not paid for."""

from dataclasses import replace

import numpy as np
import pytest
from datasets import Dataset

import harness
from harness.registry import Registry
from tests import toys
from tests.support import SMALL, evaluate


def altered_toy(change):
    def load(_):
        columns = {name: split.to_dict() for name, split in toys.splits(toys.topic_row).items()}
        change(columns)
        return {name: Dataset.from_dict(split) for name, split in columns.items()}

    return replace(Registry.installed().get(harness.Task, "toy"), name="altered", load=load)


def test_every_seed_starts_differently(tmp_path):
    first, second = evaluate(tmp_path, "random", seeds=[0, 1])
    assert first.rounds[0].selected != second.rounds[0].selected


def test_round_zero_is_fitted_once(tmp_path, monkeypatch, cold_cache):
    monkeypatch.setenv("TOY_FIT_LOG", str(tmp_path / "fits"))
    evaluate(tmp_path, "margin", "stateful", models=["drifting"])
    fits = (tmp_path / "fits").read_text().split()
    assert (fits.count("30"), fits.count("40")) == (1, 3)


def test_position_and_id_betray_no_label(tmp_path):
    def sort_by_label(splits):
        labels = sorted(splits["train"]["label"])
        splits["train"] = {"code": [str(label) for label in labels], "label": labels}

    correlations = []

    def spy(pool, n):
        labels = [int(code) for code in pool.inputs["code"]]
        correlations.extend(
            np.corrcoef(labels, clue)[0, 1] for clue in (range(len(pool)), pool.ids)
        )
        return range(n)

    evaluate(tmp_path, spy, plugins=[altered_toy(sort_by_label)], tasks=["altered"])
    assert len(correlations) == 8 and np.abs(correlations).max() < 0.2


@pytest.mark.parametrize("on", ["test", "validation"])
def test_selected_indexes_the_whole_training_split(tmp_path, on):
    train, seen = toys.splits(toys.topic_row)["train"].to_dict(), {}

    def spy(pool, n):
        seen.update(code=pool.labelled.inputs["code"], labels=pool.labelled.labels)
        return range(n)

    run = evaluate(tmp_path, spy, protocol=replace(SMALL, on=on, pool_size=200))[-1]
    rows = [row for round_ in run.rounds[:-1] for row in round_.selected]
    assert list(seen["code"]) == [train["code"][row] for row in rows]
    assert list(seen["labels"]) == [train["label"][row] for row in rows]
