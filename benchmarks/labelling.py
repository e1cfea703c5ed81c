"""`harness select -n 500` as a process, against a scikit-learn and scikit-activeml script."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from .common import HARNESS, load, note, timed

HEADER = ("Work", "harness", "Memory", "Peer", "Ratio", "Target")
LABELS = 2000
PEERS = {"outline": "n-grams like ours", "bigrams": "token pairs", "words": "single words"}


def functions(count):
    """Distinct programs: each is the top of one Java250 solution and the rest of another's."""
    train, rng = load("java250").splits.examples["train"], np.random.default_rng(0)
    lines, order = [code.splitlines() for code in train.inputs["code"]], train.labels.argsort()
    places = rng.integers(len(order) - 1, size=count)
    pairs = zip(order[places], order[places + 1], strict=True)
    codes = [
        "\n".join([*lines[a][: len(lines[a]) // 2], *lines[b][len(lines[b]) // 2 :], f"// {at}"])
        for at, (a, b) in enumerate(pairs)
    ]
    labels = [f"p{label}" for label in train.labels[order[places[:LABELS]]]]
    return pd.DataFrame({"code": codes, "label": labels + [""] * (count - LABELS)})


def peak_memory(*command, cache):
    """Runs it, and gives its bytes."""
    environment = os.environ | {"HARNESS_CACHE": str(cache)}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_maxrss * 1024


def ours(data, *flags, cold):
    cache, out = data.with_name("cache"), data.with_name("batch.csv")
    out.unlink(missing_ok=True)
    if cold:
        shutil.rmtree(cache, ignore_errors=True)
    command = HARNESS, "select", "--data", data, "-n", "500", "--out", out, *flags
    return peak_memory(*command, cache=cache)


def row(work, measured, peer=None, target=""):
    seconds, memory = measured
    against = [f"{peer:.0f} s", f"{peer / seconds:.1f}×"] if peer else ["", ""]
    return [work, f"{seconds:.1f} s", f"{memory / 1e9:.1f} GB", *against, target]


def run():
    with TemporaryDirectory() as scratch:
        data = Path(scratch, "functions.csv")
        functions(10_000).to_csv(data, index=False)
        ours(data, cold=True)  # which compiles
        yield row("10,000 functions, cold", timed(partial(ours, data, cold=True)))
        functions(100_000).to_csv(data, index=False)
        peers = {}
        for name in PEERS:
            command = sys.executable, "-m", "benchmarks.labelling_peer", data, name
            peers[name], memory = timed(partial(peak_memory, *command, cache=scratch))
            note(f"The peer on {name}: {memory / 1e9:.1f} GB")
        cold = timed(partial(ours, data, "--acq", "margin", cold=True))
        for name, terms in PEERS.items():
            yield row(f"100,000, cold, `margin`; the peer on {terms}", cold, peers[name], "3×")
        yield row("The same, warm", timed(partial(ours, data, "--acq", "margin", cold=False)))
        yield row("100,000, cold, the default", timed(partial(ours, data, cold=True)))
        yield row("The same, warm", timed(partial(ours, data, cold=False)))
        functions(1_000_000).to_csv(data, index=False)
        yield row("1,000,000, cold", timed(partial(ours, data, cold=True), 1))
        yield row("1,000,000, warm", timed(partial(ours, data, cold=False), 1))
