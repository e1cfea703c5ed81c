"""What is made of labels."""

import pandas as pd
import pytest

import harness
from harness.own.labels import MOST_CLASSES, Scheme
from harness.own.layout import Layout
from harness.own.loading import load


def scheme(*labels):
    frame = pd.DataFrame(
        {"code": [f"f{at}" for at in range(len(labels))], "label": pd.Series(labels, dtype=object)}
    )
    return load(frame, Layout()).scheme


@pytest.mark.parametrize(
    ("labels", "kind", "classes"),
    [
        (["NA", "None", "null", None, float("nan"), ""], "multiclass", ["NA", "None", "null"]),
        ([1, 1.0, "1.0", "1", 0], "binary", ["1", "0"]),
        (["1.1", "1.10", "-1", "-1.0"], "multiclass", ["-1", "1.1", "1.10"]),
        (["Bug", "bug", "bug", "ok", "ok", "ok", "ok"], "binary", ["ok", "bug"]),
        ([True, "TRUE", True, False], "binary", ["True", "False"]),
        (["io; net", "net", "db|io"], "multilabel", ["db", "io", "net"]),
        ([["io", "a, b"], [], ["io"]], "multilabel", ["a, b", "io"]),
        (["['io', 'net']", "[]"], "multilabel", ["io", "net"]),
        (["slow, but right", "wrong", "fine"], "multiclass", ["fine", "slow, but right", "wrong"]),
        (["off by one error"] * 4 + ["use after free bug", "no bug at all"], "multiclass", None),
        (["Opens the file.", "Closes it, if it is open.", "Reads one line."], "generation", []),
    ],
)
def test_the_kind_and_the_classes(labels, kind, classes):
    found = scheme(*labels)
    assert found.kind == kind and classes in (None, [*found.classes])


def test_spellings_that_are_merged_are_named():
    assert scheme("bug", "Bug", "bug", "1", "1.0").remarks[0].endswith(": 'bug' and 'Bug'.")
    assert scheme("caf\xe9", "caf\xe9", "cafe\u0301", "Café.").classes == ["café"]


def test_a_stray_cell_is_named_and_changes_little():
    found = scheme(*["yes", "no"] * 30, "yes, I think")
    assert found.kind == "multiclass" and "mistyped: 'yes, I think'" in found.remarks[0]
    assert scheme(*["0,5", "1", "1,5", "2"] * 5).kind == "multiclass"
    assert Scheme.of(["bug", "bug", "ok"], None, "Bug").classes == ["ok", "bug"]


def test_measurements_and_too_many_classes_are_refused():
    with pytest.raises(harness.HarnessError, match="measurements"):
        scheme(*(at / 7 for at in range(50)))
    with pytest.raises(harness.HarnessError, match="the limit is 10,000"):
        Scheme.of([f"c{at}" for at in range(MOST_CLASSES + 1)], None)


@pytest.mark.parametrize(
    ("names", "paired"),
    [
        ("code1 code2", True),
        ("func_a func_b", True),
        ("first second", True),
        ("text code", False),
        ("data lambda", False),
    ],
)
def test_a_pair_is_told_from_two_inputs(names, paired):
    frame = pd.DataFrame([["a", "b"]], columns=names.split())
    assert load(frame, Layout(names.split())).paired == paired
