"""`harness leaderboard` on 5,000 records of Java250's size."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from harness.records import Round
from tests.boards.rows import SCHEDULE, row, store

from .common import HARNESS, output_of, timed

HEADER = ("Records", "First build", "One more row", "`--check`")
ROWS = 1000


def records(task, names):
    picks = np.split(np.random.default_rng(0).permutation(62_500), SCHEDULE)
    for name in names:
        for run in row(f"method-{name}" if name else "random", name % 7 / 3, task=task):
            rounds = [
                Round(labelled=each.labelled, selected=some.tolist(), metrics=each.metrics)
                for each, some in zip(run.rounds, picks, strict=False)
            ]
            yield run.model_copy(update={"rounds": rounds})


def run():
    for tasks in (1, 10, 40):
        with TemporaryDirectory() as folder:
            out, command = Path(folder), (HARNESS, "leaderboard", folder)
            for task in range(tasks):
                store(records(f"task-{task}", range(ROWS // tasks)), out)
            os.sync()  # or the first page's fsync would wait for all the records
            first, _ = timed(lambda command=command: output_of(*command), 1)
            store(records("task-0", [ROWS]), out)
            again, _ = timed(lambda command=command: output_of(*command), 1)
            check, _ = timed(lambda command=command: output_of(*command, "--check"))
        layout = f"5,000 on {tasks} board{'s' * (tasks > 1)}"
        yield [layout, *(f"{seconds:.1f} s" for seconds in (first, again, check))]
