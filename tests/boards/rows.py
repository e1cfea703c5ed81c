"""Made-up records, a row at a time."""

from datetime import timedelta

import numpy as np

from harness.records import Origin, Round, Seconds, read_run
from harness.store import place_of
from tests.support import ROOT

BLANK = read_run(ROOT / "tests/records/format-1.json")
SCHEDULE = [500 + 625 * round_ for round_ in range(11)]


def row(name, lift=0.0, seeds=range(5), revision="", later=0, start=0, task=BLANK.task, **setting):
    setting = {"schedule": SCHEDULE, "pool_size": 62_500, "standard": True} | setting
    runs = []
    for seed in seeds:
        noise = np.random.default_rng([seed, *name.encode()]).normal(0, 0.1, 11)
        scores = np.linspace(40, 80, 11) + 3 * seed + np.r_[start, lift + noise[1:]]
        rounds = [
            Round(labelled=labels, selected=[], metrics={"accuracy": score})
            for labels, score in zip(SCHEDULE, scores, strict=True)
        ]
        changes = {
            "task": task,
            "acquisition": name,
            "plugins": [Origin(family="acquisition", name=name, description=f"{name} does this")],
            "distance": None,
            "seed": seed,
            "rounds": rounds,
            "seconds": [Seconds(select=seed, fit=0, score=0)] * 11,
            "revision": name + revision + setting.get("key", ""),
            "updated": BLANK.updated + timedelta(later),
            "setting": BLANK.setting.model_copy(update=setting),
        }
        runs.append(BLANK.model_copy(update=changes))
    return runs


def reference(score, **setting):
    (run,) = row("random", seeds=[0], **{"schedule": [62_500], "key": "a" * 16} | setting)
    rounds = [Round(labelled=62_500, selected=[], metrics={"accuracy": score})]
    return [run.model_copy(update={"rounds": rounds, "seconds": run.seconds[:1]})]


def store(runs, out):
    for run in runs:
        (path := out / place_of(run)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(run.to_bytes())
