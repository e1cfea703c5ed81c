"""What a slow plugin says that its work would take on this machine."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


def _check(what: str, values: Iterable[float]) -> None:
    if not all(0 <= value < float("inf") for value in values):
        raise ValueError(f"a {what} must be finite and not negative")


@dataclass(frozen=True)
class Cost:
    """A distance's."""

    seconds_to_prepare: float
    seconds_a_pair: float  # of snippets
    memory: float = 0  # bytes

    def __post_init__(self) -> None:
        _check("cost", vars(self).values())


@dataclass(frozen=True, kw_only=True)
class Pace:
    """A model's. Times are seconds for one example."""

    fit: float = 0  # a labelled one, in each round
    predict: float = 0  # a held-out one
    outputs: Mapping[str, float] = field(default_factory=dict)  # a candidate, by output
    prepare: float = 0  # any, once for all runs
    memory: float = 0  # bytes on the device
    checkpoint: float = 0  # bytes that `save` writes

    def __post_init__(self) -> None:
        sizes = self.memory, self.checkpoint
        _check("pace", [self.fit, self.predict, self.prepare, *sizes, *self.outputs.values()])
