"""One whole Java250 seed with `margin`, as a process, against scikit-activeml and scikit-learn."""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from pyarrow import feather

from harness.files import cache_folder

from .common import HARNESS, load, note, output_of, timed
from .seed_peer import CONTENDERS


def run():
    splits = load("java250").splits.examples
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, split in splits.items():
            table = pa.table({"code": split.inputs["code"], "label": split.labels})
            feather.write_feather(table, folder / f"{name}.arrow")
        ours(folder)  # fills the data cache, compiles, and runs the baseline
        cold, record = timed(lambda: ours(folder, without=["arrays", "round-zero"]))
        warm, _ = timed(lambda: ours(folder, without=["round-zero"]))
        accuracy = record["rounds"][-1]["metrics"]["accuracy"]
        (folder / "initial.json").write_text(json.dumps(record["rounds"][0]["selected"]))
        note(f"harness: {accuracy:.1f}% in {cold:.1f} s")
        peers = [peer(folder, name, repeats=1) for name in CONTENDERS]
        close = [result for result in peers if result["accuracy"] >= accuracy - 1]
        if not close:
            note("no peer is within a point, so the most accurate one stands in")
            close = [max(peers, key=lambda result: result["accuracy"])]
        best = peer(folder, min(close, key=lambda result: result["seconds"])["name"], repeats=3)
    for work, seconds, peer_seconds, target in [
        ("Java250 seed with `margin`, features computed", cold, best["seconds"], "5×"),
        ("The same, features cached on both sides", warm, best["seconds"] - best["features"], ""),
    ]:
        yield [
            work,
            f"{seconds:.1f} s ({accuracy:.1f}%)",
            f"{peer_seconds:.0f} s ({best['accuracy']:.1f}%)",
            f"{peer_seconds / seconds:.1f}×",
            target,
        ]


def ours(folder, without=()):
    """Only the margin run is new: `random`, which `eval` adds, is reused from `--out`."""
    for kind in without:
        shutil.rmtree(folder / "cache" / kind)
    for record in folder.glob("out/java250/runs/*margin*.json"):
        record.unlink()
    command = [HARNESS, "eval", "--task", "java250", "--model", "ngram", "--device", "cpu"]
    command += ["--acq", "margin", "--seed", "0", "--out", folder / "out", "--json"]
    return json.loads(output_of(*command, env=environment(folder)))["runs"][-1]


def environment(folder):
    cache = folder / "cache"
    if not cache.exists():
        cache.mkdir()
        (cache / "downloads").symlink_to(cache_folder().absolute() / "downloads")
    return os.environ | {"HARNESS_CACHE": str(cache)}


def peer(folder, name, repeats):
    command = sys.executable, "-m", "benchmarks.seed_peer", folder, name
    seconds, printed = timed(lambda: output_of(*command), repeats)
    result = json.loads(printed) | {"name": name, "seconds": seconds}
    note(
        f"{name}: {result['accuracy']:.1f}% in {seconds:.0f} s (TF-IDF {result['features']:.0f} s)"
    )
    return result
