import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click
import pytest

import harness
from harness import cli as commands
from harness import defaults
from harness.grid import default_model
from harness.registry import Registry
from tests.support import SMALL_FLAGS, command

EVAL = "eval", *SMALL_FLAGS


def test_eval_adds_random_prints_the_table_and_names_the_files(cli):
    done = cli(*EVAL, "--acq", "coreset", "--distance", "bleu", "--seeds", 2)
    assert done.status == 0 and done.err.startswith("Model ngram (the default on ")
    assert "coreset (bleu)" in done.out and " random " in done.out and "Floors:" in done.out
    assert "results/toy/leaderboard.md" in done.out and "\x1b" not in done.out + done.err
    assert Path("results/toy/curves.png").read_bytes().startswith(b"\x89PNG")
    Path("results/notes.json").write_text("{not ours")
    for folder in ("results", "results/toy", "results/toy/runs"):
        assert cli("leaderboard", folder).out == done.out


def test_json_is_the_records_and_nothing_else(cli):
    runs = cli(*EVAL, "--acq", "coreset", "--distance", "bleu", "--seed", 3, "--json").json()[
        "runs"
    ]
    files = sorted(Path("results/toy/runs").glob("*.json"), reverse=True)
    assert runs == [json.loads(file.read_text()) for file in files]
    expected = {"format": 1, "status": "finished", "task": "toy", "model": "ngram", "seed": 3}
    expected |= {"acquisition": "coreset", "distance": "bleu", "feature": None, "options": {}}
    assert expected.items() <= runs[1].items()
    assert [(r["labelled"], len(r["selected"])) for r in runs[1]["rounds"][:2]] == [
        (30, 30),
        (40, 10),
    ]


def test_set_reaches_the_plugin_and_names_the_row(cli):
    flags = *EVAL, "--acq", "coreset", "--seed", 0, "--json"
    usual, changed = (
        cli(*flags, *more).json()["runs"][1] for more in ([], ["--set", "coreset.outliers=.2"])
    )
    assert changed["options"] == {"coreset.outliers": 0.2} and changed["rounds"] != usual["rounds"]
    assert "coreset (euclidean, output, coreset.outliers=0.2)" in cli("leaderboard").out


def test_a_dry_run_shows_the_grid_and_what_it_skips(cli):
    flags = "--task", "toy-summary", "--acq", "margin", "--acq", "kcenter", "--dry-run", "--json"
    planned = cli(*EVAL, *flags, "--distance", "bleu", "--distance", "cosine").json()
    assert [step["method"] for step in planned["plan"]] == [
        *("random", "margin", "kcenter (bleu)", "kcenter (cosine, embedding)"),
        *("random", "kcenter (bleu)", "kcenter (cosine, output)"),
    ]
    assert [reason.split(":")[0] for reason in planned["skipped"]] == ["margin on toy-summary"]
    assert not Path("results").exists()


def test_with_no_task_it_takes_those_that_are_here_and_names_the_rest(cli):
    planned = cli("eval", "--acq", "random", "--dry-run")
    assert "stdlib-topic" in planned.out and "stdlib-summary" in planned.out
    assert "java250" not in planned.out and "`harness data get java250`" in planned.err


def test_long_defaults_ask_first(cli, monkeypatch):
    monkeypatch.setattr(defaults, "MODEL", "slow")
    refused = cli(*EVAL, "--acq", "random")
    assert refused.status == 2 and "1.2 hours" in refused.err and "--yes" in refused.err
    assert cli(*EVAL, "--acq", "random", "--yes").status == 0


def test_cuda_takes_the_papers_model_where_it_is_installed():
    registry = Registry.installed()
    task = replace(registry.get(harness.Task, "toy"), paper_model="slow")
    assert [default_model(registry, task, device) for device in ("cuda", "cpu")] == [
        "slow",
        "ngram",
    ]
    assert default_model(registry, replace(task, paper_model="absent"), "cuda") == "ngram"


def test_train_uses_every_label(cli):
    few = cli(*EVAL, "--acq", "random", "--seed", 0, "--json").json()["runs"][0]["rounds"][-1]
    full = cli("train", "--task", "toy", "--model", "ngram", "--json").json()
    assert (
        list(full) == ["metrics"] and full["metrics"]["accuracy"] > few["metrics"]["accuracy"] + 5
    )


def test_train_shows_the_floors_or_only_its_time(cli):
    command = "train", "--task", "toy", "--model", "ngram"
    assert "Floors of accuracy: " in cli(*command).err
    planned = cli(*command, "--dry-run")
    assert "It takes roughly" in planned.err and not planned.out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("evl", "No such command 'evl'"),
        ("eval", "Missing option '--acq'"),
        ("eval --acq margn", "Did you mean 'margin'?"),
        ("eval --acq margin,kcenter", "repeat the flag"),
        ("eval --acq random --task toy --init 400", "smaller --init"),
        ("eval --acq margin --task java25", "Did you mean 'java250'?"),
        ("eval --acq margin --task java250", "`harness data get java250`"),
        ("eval --acq margin --task toy-summary", "does not suit a generation task"),
        ("eval --acq kcenter --task toy --model drifting", "needs embedding"),
        ("eval --acq random --task toy-pairs --model drifting", "does not suit a binary task"),
        ("eval --acq margin --distance bleu", "--distance is not taken by margin"),
        ("eval --acq coreset --distance bleu --feature output", "--feature is not taken"),
        ("eval --acq random --task toy", "smaller --init"),
        ("eval --acq random --budget 0.5", "--budget takes"),
        ("eval --acq random --budget 200%", "--budget takes"),
        ("eval --acq random --seeds 0", "--seeds"),
        ("eval --acq random --seeds 2 --seed 1", "Give one"),
        ("eval --acq random --task toy --set ngram.c", "PLUGIN.OPTION=VALUE"),
        ("eval --acq random --task toy --set ngram.neighbors=3", "'ngram.neighbours'?"),
        ("eval --acq random --task toy --set ngram.c=high", "valid number"),
        ("eval --acq random --task toy --set ngram.c=nan", "finite"),
        ("eval --acq coreset --task toy --set coreset.outliers=2", "less than or equal to 0.5"),
        ("train --task toy-summary --model drifting", "does not suit"),
        ("leaderboard nowhere", "no finished run"),
        ("check margn", "Did you mean 'margin'?"),
        ("check nothing-like-it", "pip install -e"),
        ("check margin --set coreset.outliers=1", "no option"),
        ("check hf", "hf:CHECKPOINT"),
        ("new acquisition My.Method", "lower-case"),
        ("new acquisition ../up", "lower-case"),
        ("new acquisition margin", "taken by an installed acquisition"),
        ("new task json", "taken by Python"),
        ("new model numpy", "taken by an installed package"),
        ("submit . --to ../elsewhere", "no finished run"),
        ("submit .", "within"),
        ("verify .", "no such run record"),
        ("data get stdlib-topic", "needs no download"),
        ("data get csn-ruby --edition subst", "Did you mean 'subset'?"),
        ("data get csn-javascript --edition subset", "has no download"),
        ("data get java250 --from nowhere", "does not exist"),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, said):
    refused = cli(*arguments.split())
    assert (refused.status, refused.out, refused.err.count("\n")) == (2, "", 1)
    assert said in refused.err


def test_cuda_without_a_gpu_is_an_error():
    refused = command(*EVAL, "--acq", "random", "--device", "cuda", CUDA_VISIBLE_DEVICES="")
    assert refused.status == 2 and "finds no such GPU" in refused.err


def every_command(group=commands.harness, path=()):
    yield path
    for name, child in group.commands.items() if isinstance(group, click.Group) else ():
        yield from every_command(child, (*path, name))


@pytest.mark.parametrize("path", list(every_command()), ids=" ".join)
def test_each_help_has_an_example(cli, path):
    assert f"harness {' '.join(path)}" in cli(*path, "--help").out.partition("Example")[2]


@pytest.mark.parametrize("arguments", ["list", "--help", "eval --help"])
def test_listing_and_help_import_no_heavy_library(arguments):
    done = command(*arguments.split(), PYTHONPROFILEIMPORTTIME=1, PYTHONPATH="")
    imported = {line.split("|")[-1].strip() for line in done.err.splitlines()}
    assert done.status == 0 and "click" in imported
    assert not imported & {"torch", "transformers", "datasets", "evaluate", "numpy", "pydantic"}


def test_a_terminal_gets_a_bar_with_time_left_and_a_table_that_fits():
    screen, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "harness", *EVAL, "--acq", "margin"]
    environment, shown = os.environ | {"TERM": "xterm", "COLUMNS": "80"}, b""
    with subprocess.Popen(arguments, stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    progress, _, board = click.unstyle(shown.decode()).partition("toy with ngram")
    assert all(part in progress for part in ("━", "50/50", "left"))
    assert max(map(len, board.splitlines())) <= 80 and "Acquisition" in board and "…" not in board
