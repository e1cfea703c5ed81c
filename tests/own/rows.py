"""A small labelling job, and a labeller."""

import csv
import random
from pathlib import Path

from tests.toys import TOPICS, topic_row

AWKWARD = [
    '=cmd|"/c calc"!A1',
    "+x; y, z",
    "-1 + a\nb",
    "@Override\nvoid f() { s = \"a;b\", 'c'; }",
    "'-'.join(items)",
    "'=x",
    "π = '😀'\tname",
    "long = " + "word " * 40_000,
]


def job(size=200, labelled=40, seed=0):
    """Its rows, and the true label of each snippet."""
    rng, truth = random.Random(seed), {}
    while len(truth) < size:
        row = topic_row(rng)
        truth[row["code"]] = TOPICS[row["label"]]
    rows = [
        {"name": f"f{at}", "code": code, "label": label if at < labelled else ""}
        for at, (code, label) in enumerate(truth.items())
    ]
    return rows, truth


def save(rows, path="data.csv", encoding="utf-8", **dialect):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return Path(path)


def read(path):
    csv.field_size_limit(1 << 20)
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(path, label_of):
    """As a person does: in place, and in another order."""
    rows = sorted(read(path), key=lambda row: row["code"])
    return save([row | {"label": label_of(row)} for row in rows], path)
