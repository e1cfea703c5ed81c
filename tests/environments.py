"""The built wheel, and environments that have it and not the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

from tests.support import ROOT


def run(*command, **environment):
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(source):
    run(
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        source / "dist",
        source,
    )
    (wheel,) = (source / "dist").iterdir()
    return wheel


def committed_copy(source):
    others = ".*", "__pycache__", "*.egg-info", "results", "leaderboard", "build", "dist"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(*others))
    git = "git", "-C", source, "-c", "user.name=tests", "-c", "user.email=tests@example.invalid"
    for step in ("init", "add .", "commit --no-gpg-sign --message=copy"):
        run(*git, *step.split())
    return source


def environment_with(folder, *wheels):
    """Its programs. It borrows this environment's libraries, whose copy of harness stays unseen."""
    venv.create(folder)
    python, pip = folder / "bin/python", folder / "bin/pip"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
        *wheels,
    )
    (site,) = (folder / "lib").glob("*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    pip.write_text(f'#!/bin/sh\nexec "{python}" -m pip "$@"\n')
    pip.chmod(0o755)
    assert run(python, "-c", "import harness_plugins as p; print(p.__file__)").startswith(str(site))
    return python.parent
