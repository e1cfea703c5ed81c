"""`harness select` and `harness predict`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import harness
from harness import data, statistics
from harness.own.layout import Layout
from harness.own.loading import load
from harness.registry import Registry
from harness_plugins.models.ngram import tfidf
from tests.own.rows import fill, job, read, save
from tests.toys import splits, summary_row, tags_row

SELECT = "select", "--data", "data.csv"


def test_a_job_from_no_labels_to_predictions(cli, cold_cache, monkeypatch):
    rows, truth = job(400, 0)
    before = save([{"name": row["name"], "code": row["code"]} for row in rows]).read_bytes()
    flags, offered = [], []
    for batch in (f"batch-00{number}.csv" for number in (1, 2, 3)):
        done = cli(*SELECT, "-n", 60, *flags, "--json")
        assert ("since no row has a label" in done.err) == (not flags) and "6 at random" in done.err
        written = read(batch)
        assert list(written[0]) == ["row_id", "label", "name", "code"]
        assert [row["code"] for row in written] == [rows[at]["code"] for at in done.json()["rows"]]
        assert not any(row["label"] for row in written)
        flags += ["--labels", fill(batch, lambda row: truth[row["code"]])]
        offered += done.json()["rows"]
        monkeypatch.setattr(tfidf, "fit", None)  # new labels need no new features
    assert len({*offered}) == 180 and Path("data.csv").read_bytes() == before
    assert [point["labels"] for point in done.json()["audit"]["trend"]] == [60, 120]
    assert (
        "Estimated accuracy" in cli("predict", "--data", "data.csv", "--labels", *flags[1::2]).out
    )
    found = pd.DataFrame(read("predictions-001.csv"))
    assert found["name"].tolist() == [f"f{at}" for at in range(400) if at not in offered]
    right, sure = found["prediction"] == found["code"].map(truth), found["confidence"].astype(float)
    assert right.mean() > 0.75 and sure[right].mean() > sure[~right].mean()


def test_it_picks_what_the_acquisition_would():
    """With no audit, `lc` takes just the rows that `predict` is least sure of."""
    frame = pd.DataFrame(job()[0])
    sure = harness.predict(frame).to_frame()["confidence"]
    chosen = harness.select(frame, 15, acquisition="lc", audit=0).to_frame()
    assert sure[chosen.index].max() <= sure.drop(chosen.index).min()
    assert chosen["code"].equals(frame["code"][chosen.index])


def test_a_function_picks_and_sees_only_true_labels():
    def shortest(pool, n):
        assert len(pool.labelled) == 40 and len({*pool.labelled.labels}) == 6
        return np.argsort([*map(len, pool.inputs["code"])])[:n]

    frame = pd.DataFrame(job()[0])
    (row,) = harness.select(frame, 1, acquisition=shortest, audit=0).rows
    assert len(frame["code"][row]) == frame["code"][40:].str.len().min()


def test_copies_are_offered_once_and_those_of_labelled_rows_last():
    rows = job(50, 40)[0]
    frame = pd.DataFrame(
        rows + [row | {"code": f"{row['code']}\n", "label": ""} for row in rows * 2]
    )

    def offered(count):
        return [code.strip() for code in harness.select(frame, count).columns["code"]]

    assert sorted(offered(10)) == sorted(row["code"] for row in rows[40:])
    assert sorted(offered(999)) == sorted(row["code"] for row in rows)


def test_a_batch_is_never_overwritten_and_one_that_is_out_is_not_offered_again(cli):
    save(job()[0])
    first = cli(*SELECT, "-n", 30, "--json").json()["rows"]
    for out in ("batch-001.csv", "data.csv"):
        assert "there already" in cli(*SELECT, "-n", 30, "--out", out).err
    again = cli(*SELECT, "-n", 30, "--json")
    assert again.json()["rows"] == first and "left out batch-001.csv" in again.err
    assert not {*cli(*SELECT, "-n", 30, "--labels", "batch-002.csv", "--json").json()["rows"]} & {
        *first
    }
    assert "part of the data" in cli("select", "--data", ".", "-n", 1).err


def test_labels_that_conflict_or_belong_to_no_row(cli):
    save(job()[0])
    cli(*SELECT, "-n", 5)
    rows = read(fill("batch-001.csv", lambda row: "sort"))
    both = *SELECT, "-n", 5, "--labels", "batch-001.csv", "--labels", "other.csv"
    save([{"label": "SORT ", "row_id": rows[0]["row_id"]}], "other.csv")
    assert cli(*both).status == 0
    save([rows[0] | {"label": "parse"}], "other.csv")
    assert "'sort' in batch-001.csv, line 2, and 'parse' in other.csv, line 2" in cli(*both).err
    save([rows[0] | {"row_id": "r123"}], "other.csv")
    assert "other.csv, line 2: no row of data.csv has the row_id 'r123'" in cli(*both).err


def test_the_acquisition_neither_sees_nor_picks_the_audits_rows():
    rows, truth = job(600, 0)
    frame, seen = pd.DataFrame(rows), []

    def look(pool, n):
        seen.extend([*pool.inputs["code"], *pool.labelled.inputs["code"]])
        return range(n)

    batches = play(frame, np.array([*truth.values()]), [], 100)
    assert harness.select(frame, 100, labels=batches, acquisition=look).audit.rows == 10
    start = load(frame, Layout()).texts[0][:60]
    assert len(seen) == 540 and not {*seen} & {*start}


def test_a_pairs_mirror_is_its_copy():
    frame = pd.DataFrame({"code1": [*"abcde"], "code2": [*"badcf"]})
    assert len(harness.select(frame, 9, input=["code1", "code2"]).rows) == 3


def test_labels_in_another_column_get_a_warning(cli):
    save(job()[0])
    cli(*SELECT, "-n", 5)
    save([row | {"verdict": "sort"} for row in read("batch-001.csv")], "batch-001.csv")
    assert "Are they in 'verdict'?" in cli(*SELECT, "-n", 5, "--labels", "batch-001.csv").err


def test_a_source_tree_can_be_taken_as_unlabelled(cli):
    for at, row in enumerate(job(30)[0]):
        (path := Path("repo", ["src", "__tests__"][at % 2], f"{at}.py")).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(row["code"])
    command = "select", "--data", "repo", "-n", 5
    assert "--unlabelled" in cli(*command).err
    assert "30 rows, 0 labelled" in cli(*command, "--unlabelled").err


def test_a_change_has_an_interval_that_covers_even_where_few_rows_differ():
    rng = np.random.default_rng(0)
    draws = rng.choice([-1, 0, 1], (2000, 30), p=[0.01, 0.95, 0.04])
    intervals = np.array([statistics.change_in_share(each)[1:] for each in draws])
    assert np.mean((intervals[:, 0] <= 0.03) & (intervals[:, 1] >= 0.03)) > 0.94


def test_one_class_so_far(cli):
    save([row | {"label": row["label"] and "ok"} for row in job()[0]])
    assert "only one class has a label" in cli(*SELECT, "-n", 5).err
    assert "only the class 'ok'" in cli("predict", "--data", "data.csv").err
    assert "two classes" in cli("eval", "--data", "data.csv", "--acq", "margin").err


@pytest.mark.parametrize(("row", "metric"), [(tags_row, "exact match"), (summary_row, "chrf")])
def test_other_kinds(row, metric):
    frame = splits(row)["train"].to_pandas()
    if row is tags_row:
        frame["label"] = ["; ".join(np.array([*"abcd"])[marks > 0]) for marks in frame["label"]]
    given = frame.assign(label=frame["label"].where(frame.index < 150))
    kind = "generation" if row is summary_row else None
    batch = harness.select(given, 100, audit="50%", kind=kind).to_frame()
    batch["label"] = frame["label"]
    audit = harness.select(given, 5, labels=batch, kind=kind).audit
    assert (
        audit.metric == metric and audit.estimate.low < audit.estimate.value < audit.estimate.high
    )
    found = harness.predict(given, labels=batch, kind=kind).to_frame()
    assert (found["prediction"] == frame["label"][found.index]).mean() > 0.2
    assert found["confidence"].between(0, 1).all()


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (7, 10), (241, 250), (30, 30)])
def test_the_interval_is_wilsons(hits, count):
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert statistics.wilson(np.arange(count) < hits)[1:] == pytest.approx(expected, abs=1e-12)


def play(frame, truth, batches, size, **details):
    batch = harness.select(frame, size, labels=batches, progress=False, **details).to_frame()
    return [*batches, batch.assign(label=truth[batch.index])]


def test_the_audit_covers_the_true_accuracy_about_as_often_as_it_claims():
    covered, errors = [], []
    for seed in range(40):
        rows, truth = job(1500, 0, seed)
        frame, truth = pd.DataFrame(rows), np.array([*truth.values()])
        batches = play(frame[:500], truth, [], 40, acquisition="random")
        batches = play(frame[:500], truth, batches, 100, acquisition="margin", audit=0.4)
        found = harness.select(frame[:500], 1, labels=batches, progress=False).audit.estimate
        predictions = harness.predict(frame, labels=batches, progress=False).to_frame()
        true = 100 * np.mean(predictions["prediction"].loc[500:] == truth[500:])
        covered.append(found.low <= true <= found.high)
        errors.append(found.value - true)
    assert np.mean(covered) >= 0.85 and abs(np.mean(errors)) < 3


def test_five_batches_on_java250_beat_random_ones(real_data, cli):
    examples = data.load(Registry.installed().entry(harness.Task, "java250")).splits.examples
    train = examples["train"].take(np.arange(0, 62_500, 3))
    pd.DataFrame({"code": train.inputs["code"], "at": range(len(train))}).to_parquet("java.parquet")
    test, accuracies = examples["test"].take(np.arange(0, 12_500, 4)), {}
    for name, flags in {"default": [], "random": ["--acq", "random"]}.items():
        batches = []
        for batch in (f"{name}-{number}.csv" for number in range(5)):
            done = cli(
                "select",
                "--data",
                "java.parquet",
                "-n",
                500,
                "--out",
                batch,
                *flags,
                *(f"--labels={b}" for b in batches),
            )
            assert done.status == 0, done.err
            batches.append(fill(batch, lambda row: f"p{train.labels[int(row['at'])]}"))
        codes = pd.DataFrame({"code": [*train.inputs["code"], *test.inputs["code"]]})
        found = harness.predict(codes, labels=batches).to_frame()["prediction"].loc[len(train) :]
        accuracies[name] = 100 * np.mean(
            found == [f"p{label}" for label in test.labels[found.index - len(train)]]
        )
    assert accuracies["default"] > accuracies["random"] + 1
