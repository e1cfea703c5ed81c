import gzip
import json

import numpy as np
import pytest
from datasets import Dataset

import harness
from harness import data, download
from harness.protocol import Protocol
from harness.registry import Registry
from harness_plugins import tasks
from harness_plugins.tasks import codesearchnet
from tests.support import evaluate

FUNCTIONS = '{"idx": "1", "func": "int f() {\\n}"}\n{"idx": "2", "func": "void g() {}"}\n'


def clones(folder, functions=FUNCTIONS, pairs="1\t2\t0\n2\t2\t1\n", encoding="utf-8"):
    (folder / "data.jsonl").write_bytes(functions.encode(encoding))
    for name in ("train", "valid", "test"):
        (folder / f"{name}_sampled.txt").write_bytes(pairs.encode(encoding))
    return data.parse(tasks.BIGCLONEBENCH, folder).examples["train"]


def test_files_saved_on_windows_give_the_same_examples(tmp_path):
    clean = clones(tmp_path)
    assert clean.inputs["first"] == ("int f() {\n}", "void g() {}") and list(clean.labels) == [0, 1]
    functions = FUNCTIONS.replace("\n", "\r\n").replace("\\n", "\\r\\n")
    saved = clones(tmp_path, functions, "1\t2\t0\r\n\r\n2\t2\t1", "utf-8-sig")
    assert saved.fingerprint() == clean.fingerprint()


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"pairs": "1\t2\t0\n1\t2\n"}, "line 2 of train_sampled.txt is not two ids"),
        ({"pairs": "1\t9\t0\n"}, "names function 9"),
        ({"pairs": ""}, "train split is empty"),
        ({"functions": FUNCTIONS[:-9]}, "line 2 of data.jsonl"),
        ({"functions": '{"idx": 1, "func": null}'}, "line 1 of data.jsonl .*func"),
        ({"encoding": "utf-16"}, "data.jsonl is not UTF-8"),
    ],
)
def test_a_bad_file_is_named(tmp_path, fault, said):
    with pytest.raises(harness.HarnessError, match=said):
        clones(tmp_path, **fault)


@pytest.mark.parametrize(
    ("name", "edition", "sizes"),
    [
        ("java250", "official", (62_500, 12_500)),
        ("bigclonebench", "official", (90_102, 4000)),
        ("csn-ruby", "subset", (2061, 400)),
        ("csn-javascript", "subset", (700, 200)),
    ],
)
def test_the_real_data_is_a_known_edition(real_data, name, edition, sizes):
    loaded = data.load(Registry.installed().entry(harness.Task, name))
    train, test = (loaded.splits.examples[split] for split in ("train", "test"))
    assert (loaded.edition_name, (len(train), len(test))) == (edition, sizes)
    if name == "java250":
        assert set(np.bincount(train.labels)) == {250} and set(np.bincount(test.labels)) == {50}


def test_the_ruby_subset_is_rebuilt_from_the_official_splits(
    real_data, tmp_path, monkeypatch, cold_cache
):
    files = (real_data / "codesearchnet/ruby").glob("*.gz")
    records = [
        json.loads(line)
        for file in files
        for line in gzip.decompress(file.read_bytes()).splitlines()
    ]
    configs = []
    for split, partition in {"train": "valid", "validation": "valid", "test": "test"}.items():
        rows = [record for record in records if record["partition"] == partition]
        Dataset.from_list(rows).to_parquet(tmp_path / f"hub/ruby/{split}.parquet")
        configs.append({"split": split, "path": f"ruby/{split}.parquet"})
    card = {"configs": [{"config_name": "ruby", "data_files": configs}]}
    (tmp_path / "hub/README.md").write_text(f"---\n{json.dumps(card)}\n---\n")
    monkeypatch.setattr(codesearchnet, "HUB_NAME", str(tmp_path / "hub"))
    assert download.get(tasks.RUBY, "subset", None).edition_name == "subset"
    with pytest.raises(harness.HarnessError, match="train split has 1,400 examples, not 24,927"):
        download.get(tasks.RUBY, "official", None)


def test_on_all_of_java250_random_reaches_85_and_margin_more(real_data, tmp_path):
    runs = evaluate(tmp_path, "margin", tasks=["java250"], models=["ngram"], protocol=Protocol())
    baseline, margin = (run.rounds[-1].metrics["accuracy"] for run in runs)
    assert 85 <= baseline < margin
