"""Every acquisition's time and working memory at ten times the pool, for the same budget."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import harness
from harness.testing.growth import peak_growth
from tests.pools import installed, output_pool, select

from .common import timed
from .outputs import synthetic

SIZES, WIDTH, CLASSES, LABELLED, PICKS = (60_000, 600_000), 256, 50, 1000, 625
HEADER = ("Acquisition", "Time, 60,000", "600,000", "Ratio", "Memory, 60,000", "600,000", "Ratio")
_MEASURABLE = 5e6  # bytes; a process's size says little about less


def run():
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        path = Path(scratch, "outputs.npz")
        np.savez(path, **synthetic(SIZES[-1] + LABELLED, WIDTH, CLASSES))
        for name in installed().names(harness.Acquisition):
            measured = [fresh.submit(measure, name, path, size).result() for size in SIZES]
            seconds, memory = zip(*measured, strict=True)
            yield [
                f"`{name}`",
                *(f"{each:.3g} s" if each >= 0.001 else "< 1 ms" for each in seconds),
                f"{seconds[1] / seconds[0]:.1f}×",
                *(f"{each / 1e6:,.0f} MB" for each in memory),
                f"{memory[1] / memory[0]:.1f}×" if memory[0] > _MEASURABLE else "",
            ]


def measure(name, path, size):
    outputs = {key: array[-size - LABELLED :] for key, array in np.load(path).items()}
    p = outputs["probabilities"]
    outputs |= {"confidence": p.max(axis=1), "likelihood": p.max(axis=1), "dropout": [p, p[::-1]]}
    kinds = installed().get(harness.Acquisition, name).kinds
    kind = "multiclass" if "multiclass" in kinds else "generation"

    select(name, output_pool(_last(outputs, 300), 50, kind=kind), 10)  # imports and compiles
    memory = peak_growth(lambda: select(name, output_pool(outputs, LABELLED, kind=kind), PICKS))
    seconds, _ = timed(lambda: select(name, output_pool(outputs, LABELLED, kind=kind), PICKS))
    return seconds, memory


def _last(outputs, size):
    return {
        key: [one[-size:] for one in value] if key == "dropout" else value[-size:]
        for key, value in outputs.items()
    }
