import gzip
import json
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import harness
from harness import data
from harness.contracts import resolve
from harness.registry import Registry
from harness.splits import convert
from harness_plugins.tasks.algolabel import TAGS, TASKS, loading
from harness_plugins.tasks.algolabel.problems import Problem, read
from harness_plugins.tasks.algolabel.stratify import stratify
from harness_plugins.tasks.algolabel.versions import families

from . import problems

TEXT, CODE, DUAL = TASKS


def load(task):
    return data.load(Registry.installed().entry(harness.Task, task.name))


def fingerprints(folder):
    splits = [data.parse(task, folder) for task in TASKS]
    return [
        [s.unlabelled.fingerprint, *(e.fingerprint() for e in s.examples.values())] for s in splits
    ]


def test_the_official_format_loads(official):
    text, code, dual = (load(task).splits for task in TASKS)
    train = text.examples["train"]
    assert all("formula" not in snippet for snippet in train.inputs.snippets)
    assert any("$$$1 \\le n \\le 10^{3}$$$" in snippet for snippet in train.inputs["input"])
    assert train.labels[train.inputs["statement"].index("Walk.")].tolist() == [0, 1, 0, 0]
    assert "Count the steps." in text.unlabelled["statement"]
    train = code.examples["train"]
    assert train.labels[train.inputs["code"].index("int main() { return 1; }")].tolist() == [
        0,
        0,
        0,
        1,
    ]
    assert sum(map(len, dual.examples.values())) == 108


@pytest.mark.parametrize("task", [CODE, DUAL])
def test_a_solutions_vectors_stay_with_it_through_the_cache_and_a_subset(
    official, cold_cache, task
):
    given = {
        s["code"]: s.get("safe", []) for p in problems.official() for s in p.get("solutions", ())
    }
    for _ in range(2):
        inputs = load(task).splits.examples["train"].inputs.take(np.arange(5, 60))
        for at in inputs.index[:, -1]:
            expected = np.ravel(given[inputs.snippets[at]])
            np.testing.assert_allclose(inputs.vectors[at].ravel(), expected, rtol=1e-6)


def test_other_vectors_are_other_data(with_data):
    records = problems.official()
    before = fingerprints(with_data(records))
    for problem in records[:120]:
        problem["solutions"][0]["safe"] = [[0.5] * 6]
    after = fingerprints(with_data(records))
    assert before[0] == after[0] and not set(before[1]) & set(after[1])


def test_a_board_names_the_edition(official, monkeypatch, cli, cold_cache):
    assert load(TEXT).edition_name == "unknown"  # too small to be the official file
    monkeypatch.setattr(loading, "_OFFICIAL_PROBLEMS", 100)
    monkeypatch.setenv("HARNESS_CACHE", "another")
    monkeypatch.delenv("HARNESS_DATA")
    assert "drive.google.com" in cli("data", "get", "algolabel-text").err
    source = official / "algolabel/dataset.json"
    assert cli("data", "get", "algolabel-text", "--from", source).status == 0
    shown = cli(
        "eval", "--task=algolabel-code", "--model=ngram", "--acq=lc", "--init=40", "--seed=0"
    )
    assert "Edition: official (from https://" in shown.out and "illustrative" not in shown.out
    page = Path("results/algolabel-code/leaderboard.md").read_text()
    assert page.count("### ") == 4 and "| recall dp greedy |" in page


def test_order_packing_and_line_ends_change_nothing(with_data):
    folder = with_data(records := problems.stand_in())
    expected = fingerprints(folder)
    random.Random(0).shuffle(records)
    for problem in records:
        problem["solutions"].reverse()
        problem["difficulty"] = int(problem["difficulty"])
    saved = json.dumps([*records, records[0]], indent=2).replace("\\n", "\\r\\n")
    (folder / "dataset.json").unlink()
    (folder / "dataset.json.gz").write_bytes(gzip.compress(saved.encode("utf-8-sig")))
    assert fingerprints(folder) == expected


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('[{"index": "1A"}', "dataset.json is not whole JSON"),
        ('{"index": "1A"}', "not a list of problems"),
        ("[]", "holds no problem"),
        ('[{"index": "1A"}, {"tags": []}]', r"problem 2 of dataset.json .*\(index"),
        ('[{"index": "1A", "tags": "dp"}]', r"problem 1 of dataset.json .*\(tags"),
        ('[{"index": "1A", "solutions": [{"code": "x", "safe": [[1], []]}]}]', "not equal rows"),
        ('[{"index": "1A", "solutions": [{"code": "x", "safe": [[NaN]]}]}]', "not finite"),
        ('[{"index": "1A", "tags": ["dp"], "statement": "Add."}]', "`difficulty` .* validation"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, said):
    (tmp_path / "dataset.json").write_text(content)
    with pytest.raises(harness.HarnessError, match=said):
        data.parse(TEXT, tmp_path)


def test_half_a_character_and_an_empty_vector_are_read(with_data):
    records = problems.official()
    records[-1]["solutions"] = [{"code": "int caf\udce9;", "safe": [[]]}]
    assert "int caf?;" in data.parse(CODE, with_data(records)).examples["train"].inputs["code"]


def test_any_tasks_vectors_must_be_even():
    rows = Dataset.from_dict(
        {"code": [*"ab"], "code_vectors": [[[1, 2, 3]], [[4]]], "label": [[1], [0]]}
    )
    with pytest.raises(harness.HarnessError, match="vectors differ in length"):
        convert(CODE, {"train": rows, "test": rows})


def test_versions_of_a_problem_are_one_family():
    first, second, third, *rest = problems.stand_in(9)
    story = "Each morning a baker lines up his loaves by weight and sells every third one at half "
    story += "price to whoever reaches the counter before the church bell has rung twice"
    records = [
        first | {"index": "1118F1"},
        second | {"index": "1118F2"},
        third | {"statement": f"This is the easy one, where n is at most 100. {story}."},
        rest[0] | {"statement": f"{story}. He has up to 200000 loaves."},
        rest[1] | {"index": "95B", "title": "Lucky Walks"},
        rest[2] | {"index": "96B", "title": "Lucky Walks (easy)"},
        rest[3],
        rest[4] | {"solutions": [{"code": rest[3]["solutions"][0]["code"].replace("\n", "\n ")}]},
        rest[5] | {"title": "Lucky Walks"},
    ]
    assert families([Problem(**record) for record in records]).tolist() == [
        0,
        0,
        1,
        1,
        2,
        2,
        3,
        3,
        4,
    ]


def test_unrated_problems_train_and_jokes_and_held_out_twins_are_dropped(with_data):
    records = problems.stand_in()
    twins = [p | {"index": p["index"] + "2", "tags": [], "output": "Twin."} for p in records]
    unrated = [p | {"difficulty": None, "output": "Unrated."} for p in records[:20]]
    joke = records[20] | {"contest_name": "April Fools Day Contest", "output": "Joke."}
    splits = data.parse(TEXT, with_data([*unrated, joke, *records[21:], *twins]))
    outputs = {name: split.inputs["output"] for name, split in splits.examples.items()}
    assert outputs["train"].count("Unrated.") == 18 and "Joke." not in sum(outputs.values(), ())
    held_out = {*splits.examples["test"].inputs["statement"]}
    assert "Twin." in splits.unlabelled["output"] and not held_out & {
        *splits.unlabelled["statement"]
    }


@given(st.integers(0, 999), st.integers(100, 600))
def test_every_stratum_is_split_in_proportion(seed, count):
    rng = np.random.default_rng(seed)
    counts = (rng.random((count, 5)) < [0.05, 0.2, 0.3, 0.5, 0.9]).astype(np.int64)
    parts, shares = stratify(counts, [0.7, 0.15, 0.15]), [0.7, 0.15, 0.15]
    for part, share in enumerate(shares):
        assert (abs(counts[parts == part].sum(axis=0) - share * counts.sum(axis=0)) < 5).all()


@given(st.integers(0, 999))
def test_the_metrics_are_scikit_learns(seed):
    said, true = np.random.default_rng(seed).random((2, 30, 4)) < [0, 0.3, 0.5, 0.9]
    found = {metric.name: resolve(metric.score)(said, true.astype(int)) for metric in TEXT.metrics}
    expected = {
        "f1": 100 * metrics.f1_score(true, said, average="micro"),
        "hamming_loss": metrics.hamming_loss(true, said),
    }
    by_label = metrics.precision_recall_fscore_support(true, said, zero_division=0)
    for score, values in zip(("precision", "recall", "f1"), by_label, strict=False):
        expected |= {f"{score}_{label}": 100 * v for label, v in zip(TAGS, values, strict=True)}
    assert found == pytest.approx(expected)


def test_on_the_stand_in_no_problem_is_in_two_splits(real_data):
    """Judged from the raw file, by other means than the loader's."""
    raw = json.loads(gzip.decompress((real_data / "algolabel/dataset.json.gz").read_bytes()))
    places = defaultdict(set)
    for task in TASKS:
        loaded = load(task)
        assert loaded.edition_name == "stand-in"
        inputs = [(name, split.inputs) for name, split in loaded.splits.examples.items()]
        for name, some in [*inputs, ("train", loaded.splits.unlabelled)]:
            for field in {"statement", "code"}.intersection(some.fields):
                for text in some[field]:
                    places[text].add(name)
    by_mark = defaultdict(set)
    for problem in raw:
        texts = [problem["statement"], *(each["code"] for each in problem["solutions"])]
        own = set().union(*(places[text] for text in texts))
        alias = {"1183H": "1183E", "802B": "802A", "96B": "95B"}.get(problem["index"])
        by_mark[alias or problem["index"].rstrip("0123456789")] |= own
        if len(problem["statement"]) > 600:
            by_mark[problem["statement"][-600:]] |= own
    assert sum(map(len, by_mark.values())) > 8000
    assert not [mark for mark, splits in by_mark.items() if len(splits) > 1]


def test_the_stand_in_is_stratified(real_data):
    found = read(real_data / "algolabel/dataset.json.gz")
    splits = np.array(loading.assign(found)[0])
    ratings = np.array([problem.rating or 0 for problem in found])
    labels = np.array([problem.labels for problem in found], bool)
    labelled = labels.any(axis=1) & (ratings > 0)
    for stratum in (*labels.T, ratings < 1200, ratings > 1500):
        for split, share in loading.SHARES.items():
            assert np.mean(splits[stratum & labelled] == split) == pytest.approx(share, abs=0.005)
