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
    assert found["share,wrong"] == pytest.approx(1 - found["accuracy"] / 100)
    assert "share,wrong (lower is better)" in Path("results/toy/leaderboard.md").read_text()


def test_it_never_takes_the_place_of_the_tasks_own(cli):
    found = scores(cli(*EVAL, metric("accuracy")))
    assert 100 * found["evaluate-accuracy"] == pytest.approx(found["accuracy"])


def test_a_new_or_an_edited_metric_gives_a_fresh_run(cli):
    assert "constant" not in scores(cli(*EVAL))
    assert scores(cli(*EVAL, metric("constant", "{'value': 1}")))["constant"] == 1
    assert scores(cli(*EVAL, metric("constant", "{'value': 22}")))["constant"] == 22


def test_it_scores_summaries_and_the_full_data_reference(cli):
    flags = "--task=toy-summary", "--model=ngram", metric("exact", column="string"), "--json"
    assert 0 < cli("train", *flags).json()["metrics"]["exact"] <= 1


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        (lambda: "--metric=./absent", "name a folder"),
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
