"""A stranger's way from nothing to a row, in an environment that has only the built wheel."""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.environments import environment_with
from tests.support import ROOT

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


@pytest.fixture
def shell(wheel, tmp_path):
    """pip has no index there, and builds with the libraries that it finds."""
    programs = environment_with(tmp_path / "env", wheel)
    variables = os.environ | {"PATH": f"{programs}{os.pathsep}{os.defpath}", "PYTHONPATH": ""}
    variables |= {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # pip reads 0 as "none"
    for role in ("AUTHOR", "COMMITTER"):
        variables |= {f"GIT_{role}_NAME": "tests", f"GIT_{role}_EMAIL": "tests@example.invalid"}
    variables["GIT_CONFIG_GLOBAL"] = os.devnull

    def run(script, folder=tmp_path):
        command = ["bash", "-ec", script]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def rows(leaderboard):
    boards = json.loads((leaderboard / "stdlib-topic/leaderboard.json").read_text())["boards"]
    return {row["method"]: row for board in boards for row in board["rankings"]["accuracy"]}


def test_the_tutorial_and_then_the_workflows_put_a_row_on_the_board(shell, tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT / "leaderboard", clone / "leaderboard")
    shutil.copy(ROOT / ".gitignore", clone)
    shell("git init && git add . && git commit --message start", clone)
    for language, text in re.findall(r"```(sh|python)\n(.*?)```", TUTORIAL, re.DOTALL):
        if language == "sh":
            shell(text, clone)
        else:
            (clone / re.search(r"Put this in `(.*?)`", TUTORIAL)[1]).write_text(text)
    assert not shell("git status --short", clone)
    shell("git stash pop", clone)
    row = rows(clone / "leaderboard")["rare-first"]
    assert row["rank"] and row["level"] == "replayed" and row["gain"]["mean"] > 0
    assert (row["plugins"][2]["distribution"], row["plugins"][2]["version"]) == (
        "rare-first",
        "0.1.0",
    )

    # As CI sees the pull request, and then main: with none of the submitter's code.
    shell("git worktree add --detach ../proposed && git worktree add --detach ../main HEAD^", clone)
    shell("pip uninstall --yes rare-first")
    checked = shell("harness verify proposed/leaderboard --against main/leaderboard")
    assert len(re.findall("^replayed .* rare-first", checked, re.MULTILINE)) == 5
    shell("harness verify proposed/leaderboard --new --best-effort")
    shell("harness leaderboard proposed/leaderboard --check")
    assert rows(tmp_path / "proposed/leaderboard")["rare-first"] == row
    assert "rare-first" in (tmp_path / "proposed/leaderboard/index.html").read_text()


def test_every_template_installs_passes_its_checks_and_runs(shell):
    families = "acquisition", "distance", "model", "task"
    for family in families:
        shell(f"harness new {family} my-{family}")
    shell(f"pip install {' '.join(f'./my-{family}' for family in families)}")
    assert "5 passed" in shell("harness check my-task")
    assert "24 passed, 2 skipped" in shell("python -m pytest")  # the model has no dropout or save
    grid = (
        "--task my-task --model my-model --acq my-acquisition --acq kcenter --distance my-distance"
    )
    runs = json.loads(shell(f"harness eval {grid} --seed 0 --json"))["runs"]
    assert [run["status"] for run in runs] == ["finished"] * 3


def test_a_folder_that_is_there_is_never_written_over(cli, tmp_path):
    assert cli("new", "task", "mine").status == 0
    (readme := tmp_path / "mine/README.md").write_text("edited")
    assert "there already" in cli("new", "task", "mine").err and readme.read_text() == "edited"
