import ast
import re

import numpy as np
import pytest

from harness.protocol import Protocol
from harness_plugins.tasks import layouts, stdlib
from harness_plugins.tasks.stdlib_functions import Function
from tests.support import evaluate


@pytest.fixture(scope="module")
def topic():
    return stdlib.load_topic(None)


@pytest.fixture(scope="module")
def summary():
    return stdlib.load_summary(None)


def test_no_test_folder_and_nothing_installed_is_read():
    folders = {part for path in layouts.stdlib() for part in path.relative_to(layouts.STDLIB).parts}
    assert "json" in folders and not folders & {"test", "tests", "idle_test", "site-packages"}


@pytest.mark.parametrize("name", ["topic", "summary"])
def test_no_input_repeats_or_has_a_docstring_and_no_group_is_in_both_splits(request, name):
    train, test = (split.to_dict() for split in request.getfixturevalue(name).values())
    code = train["code"] + test["code"]
    assert len(set(code)) == len(code) > 3000
    assert not set(train["group"]) & set(test["group"])
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    nodes = (node for text in code for node in ast.walk(ast.parse(text)))
    assert not any(ast.get_docstring(node) for node in nodes if isinstance(node, definitions))


def test_a_function_never_names_its_package(topic):
    names = topic["train"].features["label"].names
    for split in topic.values():
        for code, label in zip(split["code"], split["label"], strict=True):
            assert not re.search(rf"\b{names[label]}\b", code, re.IGNORECASE)


def test_packages_of_many_files_are_split_by_file(topic, summary):
    groups = {group for split in topic.values() for group in split["group"]}
    assert "asyncio/streams.py" in groups and "argparse.py:ArgumentParser" in groups
    assert all(group.endswith(".py") for group in summary["test"]["group"])


def test_no_summary_stands_in_its_code(summary):
    for split in summary.values():
        assert not any(row["label"][:-1] in row["code"] for row in split.to_list())


def test_a_package_is_hidden_inside_names_but_not_inside_words():
    function = Function("ast.py", "", "ast.walk(last, AST, to_ast, myAstNode, astral)", "")
    assert stdlib._hide_package(function) == "pkg.walk(last, pkg, to_pkg, mypkgNode, astral)"


@pytest.mark.parametrize(
    ("docstring", "expected"),
    [
        ("Open the\nfile. Then more.", "Open the file."),
        ("Join parts, e.g. os.sep ones. More.", "Join parts, e.g. os.sep ones."),
        ("No full stop here\n\nSecond paragraph.", "No full stop here"),
        ("f(a, b) -> the sum", ""),
        ("Short.", ""),
        ("a * b", ""),
    ],
)
def test_the_first_sentence(docstring, expected):
    assert stdlib._summary(Function("", "", "def f(): return 1", docstring)) == expected


@pytest.mark.parametrize("task", ["stdlib-topic", "stdlib-summary"])
def test_ngram_clears_every_floor_and_improves_with_labels(tmp_path, task):
    runs = evaluate(
        tmp_path, "random", tasks=[task], seeds=range(3), protocol=Protocol(budget="10%", rounds=1)
    )
    metric, floors = runs[0].setting.primary_metric, runs[0].setting.floors.values()
    first, last = np.mean(
        [[round_.metrics[metric] for round_ in run.rounds] for run in runs], axis=0
    )
    assert max(floor[metric] for floor in floors) < first < last
