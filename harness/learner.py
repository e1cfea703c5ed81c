"""What a model plugin builds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np

    from .examples import Inputs


class Learner(ABC):
    """One run's model. `rows` index the training inputs that it was built over."""

    @abstractmethod
    def fit(self, rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        """Learn from all that is labelled so far, in the order of labelling."""

    @abstractmethod
    def predict(self, inputs: Inputs) -> np.ndarray | Sequence[Any]:
        """A label for each held-out example."""

    def outputs(self, rows: np.ndarray, names: Collection[str]) -> Mapping[str, np.ndarray]:
        """An array for each of the provided outputs named, from one pass over `rows`."""
        raise NotImplementedError

    def dropout(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The probabilities of one pass with dropout on."""
        raise NotImplementedError

    def loss(self, inputs: Inputs, labels: np.ndarray) -> float:
        """The cross-entropy of held-out references, per token. It must leave the model as it is."""
        raise NotImplementedError

    def save(self, folder: Path) -> None:
        """Write what `load` needs. A learner without the pair is refitted in place of loading."""
        raise NotImplementedError

    def load(self, folder: Path) -> None:
        raise NotImplementedError


def saves(learner: Learner) -> bool:
    return getattr(type(learner), "save", Learner.save) is not Learner.save
