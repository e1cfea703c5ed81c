"""`--metric`: a metric of the `evaluate` library, from the Hub or a folder."""

import inspect
import json
import math
import re
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from .errors import HarnessError, unknown
from .guard import blame
from .provenance import digest

_TRIAL_SIZE = 64


class ExtraMetric:
    """One `NAME[,KEY=VALUE...]` on one task. It is tried at once, on a few training labels."""

    def __init__(self, spec: str, labels: np.ndarray, taken: set[str]) -> None:
        source, self._arguments = _parse(spec)
        self._spec, self.name = spec, Path(source).name.removesuffix(".py")
        key = self._arguments.pop("key", None)
        details = [f"{name}={value}" for name, value in self._arguments.items()]
        self.name = ",".join([self.name, *map(str, filter(None, [key])), *details])
        better = self._arguments.pop("better", "higher")
        if self.name in taken:  # the scales differ: `evaluate` scores from 0 to 1
            self.name = f"evaluate-{self.name}"
        with blame(self):
            if better not in ("higher", "lower"):
                raise HarnessError(f"better is higher or lower, not '{better}'")
            self._module = _load(source, self._arguments.pop("config_name", None))
            numbers = self._numbers(labels[:_TRIAL_SIZE], labels[:_TRIAL_SIZE])
            if not numbers:
                raise HarnessError("it gave no single number")
            if key is not None and key not in numbers:
                raise unknown("result named", str(key), numbers)
        self._key, self.higher_is_better = key or next(iter(numbers)), better == "higher"
        folder = Path(inspect.getfile(type(self._module))).parent
        self.revision = digest(
            self.name, [path.read_bytes().hex() for path in sorted(folder.glob("*.py"))]
        )

    def __str__(self) -> str:
        return f"--metric {self._spec}"

    def score(self, predictions: np.ndarray, labels: np.ndarray) -> dict[str, float]:
        """The ranked number under the metric's name, and its other numbers as `NAME.KEY`."""
        with blame(self):
            numbers = self._numbers(predictions, labels)
            if not math.isfinite(ranked := numbers.pop(self._key)):
                raise HarnessError(f"it gave {ranked}")
        others = {f"{self.name}.{k}": value for k, value in numbers.items() if math.isfinite(value)}
        return {self.name: ranked} | others

    def _numbers(self, predictions: np.ndarray, labels: np.ndarray) -> dict[str, float]:
        result = self._module.compute(
            predictions=predictions.tolist(), references=labels.tolist(), **self._arguments
        )
        named = result if isinstance(result, Mapping) else {"value": result}
        return {key: float(value) for key, value in named.items() if isinstance(value, Real)}


def _parse(spec: str) -> tuple[str, dict[str, Any]]:
    source, *assignments = re.split(r",(?=\w+=)", spec)  # a value may be a list
    if "," in source and not Path(source).exists():
        raise HarnessError(f"--metric takes NAME[,KEY=VALUE...], not '{spec}'. Or repeat it.")
    arguments = {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        try:
            arguments[key] = json.loads(text)
        except ValueError:
            arguments[key] = text
    return source, arguments


def _load(source: str, config_name: str | None) -> Any:
    if source.startswith((".", "/", "~")) and not Path(source).expanduser().exists():
        raise HarnessError("there is no such folder")
    import evaluate  # takes seconds

    try:
        return evaluate.load(str(Path(source).expanduser()), config_name, keep_in_memory=True)
    except FileNotFoundError:
        raise HarnessError(
            "it is not on the Hub, or the Hub cannot be reached. "
            "For a local copy, name a folder NAME that holds NAME.py"
        ) from None
