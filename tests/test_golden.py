"""Results may change only with a new `version`, which starts new boards.

When one of these fails on purpose, raise the version of the task or the model, and add its
figures here under the new number.
"""

from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from harness.grid import Request, expand
from harness.registry import Registry
from harness_plugins.tasks import layouts, stdlib_functions
from tests import encoders
from tests.support import SMALL, evaluate

NGRAM = {
    1: {
        "toy": [53.33, 59.17, 60.83, 67.5, 68.33],
        "toy-pairs": [25.71, 28.57, 31.17, 44.66, 55.93],
        "toy-tags": [56.35, 69.29, 73.07, 74.63, 77.0],
        "toy-summary": [71.11, 69.27, 75.57, 77.41, 77.79],
    }
}
# A fixed random projection of the pool's outputs after round 1, in fp32 on the CPU.
PRETRAINED = {
    1: {
        ("hf", "toy"): -1.035,
        ("hf", "toy-pairs"): 4.801,
        ("hf", "toy-tags"): 1.591,
        ("hf", "toy-summary"): -0.262,
        ("frozen", "toy"): -0.909,
        ("frozen", "toy-pairs"): 4.751,
    }
}
# The fingerprints of the splits, and the sum of the floors, which pins the metrics too.
TASKS = {
    ("java250", 1): ("e6309b8447b7ce96", 0.4),
    ("bigclonebench", 1): ("b115dff0eb421bbc", 66.6667),
    ("csn-ruby", 1): ("58034d788f9f9885", 70.0785),
    ("csn-javascript", 1): ("2cadc0898001f1ae", 74.0221),
    ("algolabel-text", 1): ("47d2dc8400496359", 54.9843),
    ("algolabel-code", 1): ("2945096763908fdf", 53.3257),
    ("algolabel-dual", 1): ("65d2f2cef22b3944", 53.4364),
    ("stdlib-topic", 1): ("dec6ebd927923e03", 50.0),
    ("stdlib-summary", 1): ("e21122156ee6a2f8", 200.7313),
}


@pytest.mark.parametrize("task", NGRAM[1])
def test_the_model(tmp_path, task):
    (run,) = evaluate(tmp_path, "random", tasks=[task])
    scores = [round_.metrics[run.setting.primary_metric] for round_ in run.rounds]
    assert scores == pytest.approx(NGRAM[run.setting.model_version][task], abs=0.01)


@pytest.mark.parametrize(("model", "task"), PRETRAINED[1])
def test_a_pretrained_model(tmp_path, model, task):
    file, rng = (
        encoders.checkpoint(tmp_path / "tiny") / "model.safetensors",
        np.random.default_rng(0),
    )
    shapes = sorted((name, weight.shape) for name, weight in load_file(file).items())
    save_file({name: np.float32(rng.normal(0, 0.5, shape)) for name, shape in shapes}, file)
    seen = []

    def look(pool, n):
        outputs = pool.features("output")
        seen.append((outputs * np.random.default_rng(0).normal(size=outputs.shape)).sum())
        return np.arange(n)

    own = (
        ["hf.summary_tokens=4", "hf.learning_rate=1e-3"]
        if model == "hf"
        else ["frozen.encoder=tiny"]
    )
    *_, run = evaluate(
        tmp_path,
        look,
        tasks=[task],
        models=["hf:tiny" if model == "hf" else model],
        assignments=[f"{model}.epochs=2", f"{model}.precision=fp32", *own],
        protocol=replace(SMALL, rounds=2, pool_size=80, test_size=8),
        device="cpu",
    )
    assert seen[-1] == pytest.approx(PRETRAINED[run.setting.model_version][model, task], abs=2e-3)


@pytest.fixture
def small_library(tmp_path, monkeypatch, cold_cache):
    """Stands in for the standard library, which changes with Python."""
    for package in ("json", "email"):
        for file in range(10):
            path = tmp_path / f"library/{package}/file{file}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            functions = (
                f'def read_{n}(x):\n    """Read item {n} of x. Or not."""\n'
                f"    return {package}.get(x, {file}, {len(package)})  # comment\n"
                for n in range(9)
            )
            path.write_text("".join(functions))
    for module in (layouts, stdlib_functions):
        monkeypatch.setattr(module, "STDLIB", tmp_path / "library")
    stdlib_functions.functions.cache_clear()
    yield
    stdlib_functions.functions.cache_clear()


@pytest.mark.parametrize("name", sorted({name for name, _ in TASKS}))
def test_a_task(request, name):
    request.getfixturevalue("small_library" if name.startswith("stdlib") else "real_data")
    experiment = (
        expand(Registry.installed(), Request(["random"], [name], ["ngram"], protocol=SMALL))
        .jobs[0]
        .experiment
    )
    floors = sum(score for scores in experiment.floors.values() for score in scores.values())
    assert (experiment.fingerprint, round(floors, 4)) == TASKS[name, experiment.task.version]
