"""The built wheel and a third party's plugin, installed away from the checkout."""

import json
import re
import sys
import zipfile

from tests.environments import build, environment_with, run
from tests.support import ROOT, install

GUIDE = (ROOT / "docs/plugins.md").read_text()


def test_the_wheel_holds_every_module_under_names_of_our_own(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".py")}
    sources = [path for top in ("harness", "plugins") for path in (ROOT / top).rglob("*.py")]
    assert names == {
        re.sub("^plugins", "harness_plugins", p.relative_to(ROOT).as_posix()) for p in sources
    }


def test_a_git_url_gives_the_same_wheel(source, wheel, tmp_path):
    flags = "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"
    run(sys.executable, "-m", "pip", "wheel", *flags, f"git+{source.as_uri()}")
    contents = [
        {name: zipfile.ZipFile(path).read(name) for name in zipfile.ZipFile(path).namelist()}
        for path in (wheel, tmp_path / wheel.name)
    ]
    assert contents[0] == contents[1]


def test_the_guides_plugin_is_listed_and_runs(wheel, tmp_path):
    project = tmp_path / "lowest-margin"
    project.mkdir()
    for language, name in {"python": "lowest_margin.py", "toml": "pyproject.toml"}.items():
        (project / name).write_text(re.search(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1])

    harness = environment_with(tmp_path / "env", wheel, build(project)) / "harness"
    assert "The examples whose two likeliest classes are closest." in run(harness, "list")
    flags = "--task", "toy", "--init", "30", "--acq", "lowest-margin", "--acq", "margin"
    table = run(harness, "eval", *flags, "--seeds", "2")
    assert re.search(r"\d +lowest-margin +\d", table)


def test_the_guides_task_and_model_run(cli, site, tmp_path, monkeypatch):
    install(site, "reviews", re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)[-1])
    flags = "eval", "--task", "reviews", "--model", "by-length", "--acq", "random", "--init", 20
    assert "Set HARNESS_DATA to a folder that holds reviews/" in cli(*flags).err
    (tmp_path / "reviews").mkdir()
    rows = [
        {"code": "x" * n, "label": ["short", "long"][n > 30]} for n in [*range(9), *range(50, 70)]
    ]
    for split in ("train", "test"):
        (tmp_path / f"reviews/{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path))
    done = cli(*flags)
    assert "100.0 ± 0.0" in done.out and "illustrative" in done.out
