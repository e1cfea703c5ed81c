"""The GitHub workflows: ours, and the one that `harness new` writes."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import cli as commands
from tests.support import ROOT

FILES = sorted((ROOT / ".github/workflows").glob("*.yml"))
each_workflow = pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)


def jobs(file):
    workflow = yaml.safe_load(file.read_text())
    return [{"permissions": workflow["permissions"]} | job for job in workflow["jobs"].values()]


def scripts(job):
    return [step["run"] for step in job["steps"] if "run" in step]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="no actionlint")
def test_actionlint_passes(cli):
    cli("new", "acquisition", "mine")
    files = [*FILES, Path("mine/.github/workflows/publish.yml")]
    done = subprocess.run(["actionlint", *files], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@each_workflow
def test_a_job_that_can_write_runs_nothing_but_git(file):
    text = file.read_text()
    assert not re.search(r"secrets\.|pull_request_target|workflow_run|actions/cache|cache:", text)
    for job in jobs(file):
        assert not any("${{" in script for script in scripts(job))  # inputs go in by variables
        if "write" in job["permissions"].values():
            assert "pull_request" not in text
            assert all(line.startswith("git ") for s in scripts(job) for line in s.splitlines())
        else:
            checkouts = (step for step in job["steps"] if "checkout" in step.get("uses", ""))
            assert all(step["with"]["persist-credentials"] is False for step in checkouts)


def test_their_commands_exist_with_those_flags():
    lines = [s for file in FILES for job in jobs(file) for s in scripts(job) if "/harness " in s]
    assert len(lines) >= 7
    for line in lines:
        command, arguments = commands.harness, shlex.split(line)[1:]
        while arguments[0] in getattr(command, "commands", ()):
            command = command.commands[arguments.pop(0)]
        flags = {name for parameter in command.params for name in parameter.opts}
        assert command is not commands.harness
        assert {word for word in arguments if re.match(r"--\w", word)} <= flags
