"""`--metric`, with `evaluate` metrics in local folders."""

from pathlib import Path

import pytest

from tests.support import SMALL_FLAGS

EVAL = ["eval", *SMALL_FLAGS, "--model=ngram", "--acq=random", "--seed=0", "--json"]
SOURCE = """
import datasets
import evaluate


class Metric(evaluate.Metric):
    def _info(self):
        columns = dict.fromkeys(["predictions", "references"], datasets.Value({column!r}))
        return evaluate.MetricInfo("", "", features=datasets.Features(columns))

    def _compute(self, predictions, references, scale=1):
        right = sum(a == b for a, b in zip(predictions, references)) / len(references)
        return {result}
"""


def metric(name, result='{"right": scale * right, "wrong": 1 - right}', column="int64"):
    Path(name).mkdir(exist_ok=True)
    Path(name, f"{name}.py").write_text(SOURCE.format(result=result, column=column))
    return f"--metric={name}"


def scores(finished):
    assert finished.status == 0, finished.err
    return finished.json()["runs"][0]["rounds"][-1]["metrics"]


def test_it_is_scored_each_round_and_ranked(cli):
    found = scores(cli(*EVAL, metric("share")))
    assert 100 * found["share"] == pytest.approx(found["accuracy"])
    assert found["share.wrong"] == pytest.approx(1 - found["share"])
    assert "share" in Path("results/toy/leaderboard.md").read_text()


def test_it_takes_arguments_a_key_and_a_direction(cli):
    flag = metric("share")
    found = scores(cli(*EVAL, f"{flag},scale=100", f"{flag},key=wrong,better=lower"))
    assert found["share,scale=100"] == pytest.approx(found["accuracy"])
    assert found["share,wrong,better=lower"] == pytest.approx(1 - found["accuracy"] / 100)
    assert "better=lower (lower is better)" in Path("results/toy/leaderboard.md").read_text()


def test_it_never_takes_the_place_of_the_tasks_own(cli):
    found = scores(cli(*EVAL, metric("accuracy")))
    assert 100 * found["evaluate-accuracy"] == pytest.approx(found["accuracy"])


def test_a_new_or_an_edited_metric_gives_a_fresh_run(cli):
    assert "constant" not in scores(cli(*EVAL))
    assert scores(cli(*EVAL, metric("constant", "{'value': 1}")))["constant"] == 1
    assert scores(cli(*EVAL, metric("constant", "{'value': 22}")))["constant"] == 22


def test_a_board_keeps_every_row_and_table_whatever_was_run_last(cli):
    grid = ["eval", *SMALL_FLAGS, "--model=ngram", "--acq=margin"]
    cli(*grid)
    before = cli("leaderboard", "results", "--json").json()["boards"][0]["rankings"]["accuracy"]
    cli(*grid, metric("share"), "--seed=0")
    shown = cli(*grid, "--acq=lc", metric("other") + ",scale=1")
    rankings = cli("leaderboard", "results", "--json").json()["boards"][0]["rankings"]
    assert [
        (row["method"], row["curve"]) for row in rankings["accuracy"] if row["method"] != "lc"
    ] == [(row["method"], row["curve"]) for row in before]
    assert {row["method"]: row["seeds"] for row in rankings["share"]} == {
        "margin": [0],
        "random": [0],
    }
    assert all(row["rank"] for row in [*rankings["accuracy"], *rankings["other,scale=1"]])
    assert "lc was not scored on share with seeds 0–4." in shown.out
    assert f"{rankings['share'][0]['curve'][-1]['mean']:.3f}" in shown.out


def test_a_new_metric_scores_the_cached_start_and_does_not_refit_it(cli, cold_cache, monkeypatch):
    grid = [*EVAL[:-4], "--model=drifting", *EVAL[-3:], "--rounds=0"]
    cli(*grid)
    monkeypatch.setenv("TOY_FIT_LOG", "fits")
    assert "share" in scores(cli(*grid, metric("share"))) and not Path("fits").exists()


def test_a_value_may_be_a_list(cli):
    flag = metric("total", "{'value': sum(scale)}") + ",scale=[1,2],key=value"
    assert scores(cli(*EVAL, flag))["total,value,scale=[1, 2]"] == 3


def test_it_scores_summaries_and_the_full_data_reference(cli):
    flags = "--task=toy-summary", "--model=ngram", metric("exact", column="string"), "--json"
    assert 0 < cli("train", *flags).json()["metrics"]["exact"] <= 1


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        (lambda: "--metric=./absent", "no such folder"),
        (lambda: metric("listed", "{'each': [1, 2]}"), "no single number"),
        (lambda: metric("share") + ",key=rihgt", "'right'"),
        (lambda: metric("share") + ",other", "repeat it"),
        (lambda: metric("share") + ",colour=red", "colour"),
        (lambda: metric("share") + ",better=more", "higher or lower"),
    ],
)
def test_one_that_cannot_work_is_refused_before_any_run(cli, flag, cause):
    refused = cli(*EVAL, flag())
    assert refused.status == 2 and cause in refused.err and not Path("results").exists()
