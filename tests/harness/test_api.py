"""`harness.evaluate`."""

import random
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.registry import Registry
from tests.support import SMALL_FLAGS, rounds_of

evaluate = partial(harness.evaluate, task="toy", init=30, budget=10, rounds=4, seeds=2)


def least_sure(pool, n):
    """The <b>least</b> sure."""
    return np.argsort(pool.probabilities().max(axis=1), kind="stable")[:n]


def test_it_gives_what_the_command_does(cli):
    flags = "--acq", "coreset", "--distance", "bleu", "--set", "coreset.outliers=0.1", "--seeds", 2
    expected = rounds_of(cli("eval", *SMALL_FLAGS, *flags, "--out", "other", "--json"))
    result = evaluate("coreset", distance="bleu", options={"coreset.outliers": 0.1})
    assert [run.model_dump()["rounds"] for run in result.runs] == expected
    assert "coreset (bleu, coreset.outliers=0.1)" in Path("results/toy/leaderboard.md").read_text()


def test_a_bare_function_gets_a_ranked_row_and_is_never_reused():
    calls = []

    def counted(pool, n):
        calls.append(n)
        return least_sure(pool, n)

    for _ in range(2):
        (board,) = evaluate(counted, "lc").boards
    rows = {row.method: row for row in board.rows}
    assert rows["counted"].rank and rows["counted"].curve == rows["lc"].curve
    assert len(calls) == 2 * 2 * 4


def test_a_bare_function_takes_the_distance_and_the_feature_given():
    def farthest(pool, n):
        return np.argsort(-pool.distances(to=pool.labelled).min(axis=1))[:n]

    result = evaluate(farthest, distance=["bleu", "cosine"], feature="output", seeds=[7])
    _, bleu, cosine = result.runs
    assert (bleu.method, cosine.method) == ("farthest (bleu, output)", "farthest (cosine, output)")
    assert bleu.picks != cosine.picks


def test_a_sweep_with_partials_and_numpys_numbers():
    def from_place(pool, n, first):
        return range(first, first + n)

    sweep = [partial(from_place, first=first) for first in (0, 9)]
    runs = evaluate(sweep, seeds=np.arange(7, 8), rounds=np.int64(1), init=np.int32(9)).runs
    assert [(run.method, run.seed) for run in runs[1:]] == [
        (f"from_place first={n}", 7) for n in (0, 9)
    ]


def test_declarations_need_no_package():
    task = replace(Registry.installed().get(harness.Task, "toy"), name="mine")
    mine = harness.Acquisition("first", lambda pool, n: range(n))
    (board,) = evaluate([mine, "margin"], task=task).boards
    assert board.task == "mine" and all(row.seeds == [0, 1] for row in board.rows)


def test_it_shows_as_a_table_a_curve_and_a_frame():
    result = evaluate(harness.Acquisition("<i>", least_sure), progress=False)
    frame, (board,) = result.to_frame(), result.boards
    means = frame.groupby(["method", "labelled"])["accuracy"].mean()
    for row in board.rows:
        assert means[row.method].tolist() == pytest.approx([at.mean for at in row.curve])
        assert f"{row.aulc.mean:.2f}" in str(result) and "\x1b" not in str(result)
    drawn = [line.get_ydata().tolist() for line in result.plot().axes[0].lines[:2]]
    assert drawn == [[at.mean for at in row.curve] for row in board.rows]
    page = result._repr_html_()
    assert "&lt;i&gt;" in page and "<i>" not in page and "data:image/png" in page


def test_it_leaves_the_callers_generators_alone(capfd):
    random.seed(1), np.random.seed(1)
    expected = random.random(), np.random.rand()
    random.seed(1), np.random.seed(1)
    evaluate("random", progress=False)
    assert (random.random(), np.random.rand()) == expected and capfd.readouterr() == ("", "")


def test_a_fault_raises_with_its_cause_unless_told_to_keep_going():
    def broken(pool, n):
        return 1 / 0

    with pytest.raises(harness.HarnessError, match="'broken' raised") as raised:
        evaluate(broken)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert "broken · seed 1 failed" in str(evaluate(broken, keep_going=True))


def margin(pool, n):
    return range(n)


@pytest.mark.parametrize(
    ("acquisitions", "details", "said"),
    [
        ([], {}, "Name an acquisition"),
        ([margin], {}, "'margin' is taken"),
        ([lambda pool, n: range(n), lambda pool, n: range(n)], {}, "'lambda' is taken"),
        ([3], {}, "neither a name nor a harness.Acquisition"),
        (["lc"], {"seeds": 0}, "and a seed"),
        (["lc"], {"seeds": [-1]}, "0 or more"),
        (["lc"], {"init": 0.5}, "init takes a whole number"),
        (["lc"], {"budget": 0.01}, "a share such as 1%"),
        (["lc"], {"on": "train"}, "test, validation"),
        (["kcenter"], {"feature": "embeding"}, "Did you mean 'embedding'"),
        (["lc"], {"device": "gpu"}, "no device 'gpu'"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(acquisitions, details, said):
    with pytest.raises(harness.HarnessError, match=said):
        evaluate(*acquisitions, **details)
    assert not Path("results").exists()
