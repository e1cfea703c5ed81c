"""`harness data get`, against a server on this machine."""

import gzip
import io
import tarfile
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from harness import Edition, data
from harness_plugins import tasks

PROGRAMS = {
    f"Set/p0000{problem}/s{problem}{number:02}.java": f"class Main {{\n  int x = {number};\n}}\n"
    for problem in range(2)
    for number in range(12)
}


def archive(programs, line_end="\n", compress=True):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, code in programs.items():
            member = tarfile.TarInfo(name)
            member.size = len(content := code.replace("\n", line_end).encode())
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue()) if compress else buffer.getvalue()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def served(tmp_path, monkeypatch, cold_cache):
    """The file that `java250` is downloaded from, with a small edition in place of the real one."""
    path = tmp_path / "www/set.tar.gz"
    path.parent.mkdir()
    path.write_bytes(archive(PROGRAMS))
    server = HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=path.parent))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    edition = Edition(
        "official",
        sizes={"train": 20, "test": 4},
        signatures=data.parse(tasks.JAVA250, path.parent).signatures,
        urls=[f"http://127.0.0.1:{server.server_port}/{path.name}"],
    )
    monkeypatch.setattr(tasks, "JAVA250", replace(tasks.JAVA250, editions=[edition]))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield path
    server.shutdown()
    server.server_close()


def fingerprint():
    splits = data.parse(tasks.JAVA250, data.locate(tasks.JAVA250)).examples
    return {name: split.fingerprint() for name, split in splits.items()}


def test_a_download_shows_progress_and_can_then_be_run_on(cli, served):
    assert cli("train", "--task", "java250").status == 2
    done = cli("data", "get", "java250")
    assert done.status == 0 and "official edition (20 train, 4 test)" in done.out
    assert "Downloading java250" in done.err and f"/{served.stat().st_size} bytes" in done.err
    assert "(official)" in cli("train", "--task", "java250", "--model", "ngram").err


def test_packing_order_and_line_ends_do_not_matter(cli, served, tmp_path):
    cli("data", "get", "java250")
    expected = fingerprint()
    repacked = tmp_path / "other.tar"
    repacked.write_bytes(archive(dict(reversed(PROGRAMS.items())), "\r\n", compress=False))
    with tarfile.open(repacked) as tar:
        tar.extractall(tmp_path / "data/java250", filter="data")
    for source in (repacked, tmp_path / "data/java250/Set", tmp_path / "data"):
        assert cli("data", "get", "java250", "--from", source).status == 0
        assert fingerprint() == expected


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "404"),
        (b"<html>Sign in</html>", "not a whole tar archive"),
        (archive(PROGRAMS)[:-150], "not a whole tar archive"),
        (archive(dict(list(PROGRAMS.items())[:-6])), "train split has 15 examples, not 20"),
        (archive({name: code.replace("x", "y") for name, code in PROGRAMS.items()}), "differs"),
    ],
    ids=["missing", "a page", "truncated", "fewer", "changed"],
)
def test_a_bad_download_is_refused_and_the_earlier_copy_stays(
    cli, served, cold_cache, content, said
):
    cli("data", "get", "java250")
    expected = fingerprint()
    served.write_bytes(content) if content else served.unlink()
    refused = cli("data", "get", "java250")
    assert refused.status == 2 and said in refused.err.splitlines()[-1]
    assert fingerprint() == expected
    assert [path.name for path in (cold_cache / "downloads").iterdir()] == ["java250"]


def test_unknown_content_runs_from_harness_data_as_illustrative(cli, tmp_path, monkeypatch):
    (tmp_path / "java250").mkdir()
    (tmp_path / "java250/set.tgz").write_bytes(archive(PROGRAMS))
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path))
    done = cli(
        "eval",
        "--task",
        "java250",
        "--model",
        "ngram",
        "--acq",
        "random",
        "--init",
        5,
        "--rounds",
        1,
    )
    assert "Edition: unknown" in done.out and "illustrative" in done.out
    states = {task["name"]: task for task in cli("data", "status", "--json").json()["tasks"]}
    assert states["java250"]["edition"] == "unknown" and not states["csn-ruby"]["available"]
