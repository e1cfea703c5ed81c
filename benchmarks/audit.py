"""How often the interval of `harness select` holds the true accuracy, on Java250."""

import os
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

import harness

from .common import load

HEADER = ("Jobs", "Random rows", "Intervals that hold it", "Mean error", "Mean half-width")
JOBS, POOL, NEW, BATCHES = 100, 6000, 2000, (500, 500, 500)


def job(train, seed):
    """The estimate, and the accuracy on programs that were in no pool."""
    some = train.take(np.random.default_rng(seed).permutation(len(train))[: POOL + NEW])
    # The audit's draw follows from the code, so each job's code is marked as its own.
    frame = pd.DataFrame({"code": [f"{code}\n// {seed}" for code in some.inputs["code"]]})
    batches, details = [], {"seed": seed, "progress": False}
    for size in BATCHES:
        batch = harness.select(frame[:POOL], size, labels=batches, **details).to_frame()
        batches.append(batch.assign(label=some.labels[batch.index]))
    audit = harness.select(frame[:POOL], 1, labels=batches, **details).audit
    found = harness.predict(frame, labels=batches, **details).to_frame()["prediction"].loc[POOL:]
    return audit, 100 * np.mean(found.astype(int) == some.labels[POOL:])


def run():
    train, found = load("java250").splits.examples["train"], []
    for seed in range(JOBS):
        with TemporaryDirectory() as cache, patch.dict(os.environ, HARNESS_CACHE=cache):
            audit, true = job(train, seed)
        low, high = audit.estimate.low, audit.estimate.high
        found.append(
            [audit.rows, low <= true <= high, audit.estimate.value - true, (high - low) / 2]
        )
    rows, held, error, width = np.mean(found, axis=0)
    yield [str(JOBS), f"{rows:.0f}", f"{held:.0%}", f"{error:+.1f}", f"{width:.1f}"]
