"""Made-up code, labels and model outputs, both ordinary and odd."""

from collections.abc import Callable, Sequence

import numpy as np

from ..examples import Inputs
from ..provenance import digest

Outputs = dict[str, np.ndarray]  # by name; "features" stands for all three, and "dropout" is passes

ODD_SNIPPETS = ("", " ", "x " * 5000, "∀ 変数 = '😀' <s>", "\n\0", ";")
TOPICS = ("sort", "parse", "socket", "matrix", "queue")


def snippets(count: int, seed: int = 0) -> list[str]:
    """Distinct programs that compile as C++. The one at `i` is about `TOPICS[i % 5]`."""
    numbers = np.random.default_rng(seed).integers(12, size=(count, 3)).tolist()
    return [
        f"int {(topic := TOPICS[at % len(TOPICS)])}{a}(int item) {{ "
        + f"while (item > {at}) item = item / {b + 2} - {c}; " * (1 + c % 3)
        + f"return item; }} int main(int {topic}, char **) {{ return {topic}{a}({topic}); }}"
        for at, (a, b, c) in enumerate(numbers)
    ]


def labels(kind: str, count: int) -> np.ndarray:
    """Those of `snippets`."""
    topics = np.arange(count) % len(TOPICS)
    if kind == "generation":
        return np.array([f"Run the {TOPICS[topic]} step ." for topic in topics], object)
    if kind == "multilabel":
        return ((topics[:, None] - np.arange(len(TOPICS))) % len(TOPICS) < 2).astype(np.int64)
    return topics % 2 if kind == "binary" else topics


def classes(kind: str) -> int:
    return {"binary": 2, "generation": 0}.get(kind, len(TOPICS))


def inputs_of(*columns: Sequence[str], fields: Sequence[str] = ()) -> Inputs:
    names = fields or (("code",) if len(columns) == 1 else ("first", "second"))
    return Inputs.of(columns, names, digest(columns))


def inputs_for(kind: str, texts: Sequence[str], fields: Sequence[str] = ()) -> Inputs:
    """By default, one field; or a pair, as the built-in binary task has."""
    count = len(fields) or 1 + (kind == "binary")
    return inputs_of(*([*texts[at:], *texts[:at]] for at in range(count)), fields=fields)


def outputs_of(
    rng: np.random.Generator, size: int, kind: str, classes: int = 5, width: int = 6
) -> Outputs:
    classes = 2 if kind == "binary" else classes
    if kind == "multilabel":
        passes = rng.random((3, size, classes), np.float32)
    else:
        passes = rng.dirichlet(np.ones(classes), (3, size)).astype(np.float32)
    sure, features = rng.random(size, np.float32), rng.standard_normal((size, width), np.float32)
    by_class = {"probabilities": passes[0], "dropout": passes}
    return by_class | {"confidence": sure, "likelihood": sure, "features": features}


def copies_of(outputs: Outputs, rows: np.ndarray) -> Outputs:
    return {
        name: array[:, rows] if name == "dropout" else array[rows]
        for name, array in outputs.items()
    }


def with_zeros(outputs: Outputs, kind: str, zero: float) -> Outputs:
    """Every other example gives `zero` to its least likely class."""
    passes = outputs["dropout"].copy()
    some = passes[:, ::2]
    least = some == some.min(axis=2, keepdims=True)
    some[least] = 0
    if kind != "multilabel":
        some /= some.sum(axis=2, keepdims=True)
    some[least] = zero
    sure = np.where(np.arange(passes.shape[1]) % 2, outputs["confidence"], np.float32(zero))
    by_class = {"probabilities": passes[0], "dropout": passes}
    return outputs | by_class | {"confidence": sure, "likelihood": sure}


def _certain(outputs: Outputs) -> Outputs:
    hard = np.eye(outputs["dropout"].shape[2])[outputs["dropout"].argmax(axis=2)]
    sure = outputs["confidence"].round()
    return outputs | {
        "probabilities": hard[0],
        "dropout": hard,
        "confidence": sure,
        "likelihood": sure,
    }


def _rows(outputs: Outputs) -> np.ndarray:
    return np.arange(len(outputs["features"]))


ODDITIES: dict[str, Callable[[Outputs], Outputs]] = {
    "copies of only two examples": lambda o: copies_of(o, _rows(o) % 2),
    "every example the same": lambda o: copies_of(o, 0 * _rows(o)),
    "probabilities of exactly 0 and 1": _certain,
    "examples that are all equally far apart": lambda o: o | {"features": np.eye(len(_rows(o)))},
    "features that are all 0": lambda o: o | {"features": 0 * o["features"]},
    "features far from the origin": lambda o: o | {"features": o["features"] + 1e4},
}
