import json
import shutil
from pathlib import Path

import pytest

import harness
from harness.submission.submit import submit

ROW = "ngram-stateful-*.json"


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Runs of a third party's acquisition on the fixed protocol, and their leaderboard."""
    folder = tmp_path_factory.mktemp("made")
    details = {"task": "toy-large", "model": "ngram", "out": folder / "results", "progress": False}
    harness.evaluate("stateful", **details)
    harness.evaluate("random", init=None, rounds=0, seeds=1, **details)
    harness.evaluate("margin", **details | {"out": folder / "new"})
    submit(folder / "results", folder / "leaderboard")
    return folder


@pytest.fixture
def results(made):
    return Path(shutil.copytree(made / "results", "results"))


@pytest.fixture
def leaderboard(made):
    return Path(shutil.copytree(made / "leaderboard", "leaderboard"))


def records(folder, pattern=ROW):
    return sorted(Path(folder, "toy-large/runs").glob(pattern))


def edit(path, change):
    record = json.loads(path.read_text())
    change(record)
    path.write_text(json.dumps(record))
    return path


def board(folder="leaderboard"):
    return json.loads(Path(folder, "toy-large/leaderboard.json").read_text())["boards"][0]


def levels(folder="leaderboard"):
    return {row["method"]: row["level"] for row in board(folder)["rankings"]["accuracy"]}


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}
