"""Classification: an encoder reads each snippet on its own, and a head reads their vectors."""

from collections.abc import Callable, Collection
from operator import attrgetter
from typing import Protocol

import numpy as np
import torch
from torch import nn
from torch.nn import functional

import harness

from ...kernels.decisions import decide
from .gradients import Objective
from .hardware import Batch, Hardware
from .learner import Neural, seed_torch
from .replay import Tensors
from .training import Recipe

DROPOUT = 0.1


class Snippets(Protocol):
    """The distinct snippets of some inputs, as an encoder takes them."""

    @property
    def lengths(self) -> np.ndarray: ...

    def batch(self, which: np.ndarray) -> tuple[np.ndarray, ...]:
        """The encoder's arguments."""

    def ids(self, index: np.ndarray) -> np.ndarray:
        """For each row of snippets, their padded token ids side by side."""


class Network(nn.Module):
    """`joiner` takes examples × fields × width to the `width` values that the last layer reads."""

    def __init__(self, encoder: nn.Module, joiner: nn.Module, width: int, classes: int) -> None:
        super().__init__()
        self.encoder, self.joiner = encoder, joiner
        self.last = nn.Sequential(nn.Dropout(DROPOUT), dense(width, classes))


def dense(inputs: int, outputs: int) -> nn.Linear:
    """It starts as a new layer of BERT does."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.02)
    nn.init.zeros_(layer.bias)
    return layer


class Classifier(Neural[Network]):
    def __init__(
        self,
        inputs: harness.Inputs,
        context: harness.Context,
        read: Callable[[harness.Inputs], Snippets],
        new_network: Callable[[], Network],
        recipe: Recipe,
        hardware: Hardware,
        index_of: Callable[[harness.Inputs], np.ndarray] = attrgetter("index"),
    ) -> None:
        """`index_of` gives each example's snippets, where `read` has others than the inputs'."""
        super().__init__(new_network, recipe, hardware)
        self._read, self._index, self._snippets = read, index_of(inputs), read(inputs)
        self._index_of = index_of
        self._multilabel, self._context = context.kind == "multilabel", context
        self._vectors = np.empty((0, 0), np.float32)
        self._is_encoded = np.zeros(len(self._snippets.lengths), bool)  # since the last fit

    def objective(self, rows: np.ndarray, labels: np.ndarray) -> Objective:
        index = self._index[rows]

        def batch(some: np.ndarray) -> Batch:
            truth = labels[some].astype(np.float32 if self._multilabel else np.int64)
            return [[truth], *self._batch(self._snippets, index[some].ravel())]

        def loss(truths: Tensors, *snippets: Tensors) -> torch.Tensor:
            (truth,) = truths
            _, logits = self._head(self._encode(*snippets).view(len(truth), index.shape[1], -1))
            if self._multilabel:
                return functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum")
            return functional.cross_entropy(logits, truth, reduction="sum")

        terms = np.full(len(rows), labels[0].size)
        return Objective(batch, loss, self._snippets.lengths[index].sum(axis=1), terms)

    def fit(self, rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        self._is_encoded[:] = False
        super().fit(rows, labels, rng)

    def predict(self, inputs: harness.Inputs) -> np.ndarray:
        return decide(self.estimate(inputs), self._context)

    def estimate(self, inputs: harness.Inputs) -> np.ndarray:
        """The probabilities of held-out inputs."""
        self.network.eval()
        snippets = self._read(inputs)
        vectors = self._vectors_of(snippets, np.arange(len(snippets.lengths)))
        return self._classify(vectors, self._index_of(inputs))["probabilities"]

    def outputs(self, rows: np.ndarray, names: Collection[str]) -> dict[str, np.ndarray]:
        index = self._index[rows]
        results = {"tokens": self._snippets.ids(index)} if "tokens" in names else {}
        if set(names) - {"tokens"}:
            self.network.eval()
            results |= self._classify(self._remembered(index), index, "embedding" in names)
            results["output"] = results["probabilities"]
        return results

    def dropout(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        seed_torch(rng)
        self.network.train()
        used, index = np.unique(self._index[rows], return_inverse=True)
        return self._classify(self._vectors_of(self._snippets, used), index)["probabilities"]

    def _remembered(self, index: np.ndarray) -> np.ndarray:
        """The training snippets' vectors. Each is encoded once a round, if `index` holds it."""
        if len(new := np.unique(index[~self._is_encoded[index]])):
            vectors = self._vectors_of(self._snippets, new)
            if not self._vectors.size:
                self._vectors = np.empty((len(self._is_encoded), vectors.shape[1]), np.float32)
            self._vectors[new], self._is_encoded[new] = vectors, True
        return self._vectors

    def _vectors_of(self, snippets: Snippets, which: np.ndarray) -> np.ndarray:
        def work(some: np.ndarray) -> dict[str, torch.Tensor]:
            return {
                "vectors": self._encode(*self.hardware.tensors(self._batch(snippets, which[some])))
            }

        return self.hardware.infer(work, snippets.lengths[which])["vectors"]

    def _classify(
        self, vectors: np.ndarray, index: np.ndarray, with_embedding: bool = False
    ) -> dict[str, np.ndarray]:
        def work(some: np.ndarray) -> dict[str, torch.Tensor]:
            embedding, logits = self._head(self.hardware.tensor(vectors[index[some]]))
            results = {"probabilities": logits.sigmoid() if self._multilabel else logits.softmax(1)}
            return results | ({"embedding": embedding} if with_embedding else {})

        return self.hardware.infer(work, np.ones(len(index), np.int64))

    def _batch(self, snippets: Snippets, which: np.ndarray) -> Batch:
        """In groups of like length: the two functions of a pair can be far apart in that."""
        groups = self.hardware.groups(snippets.lengths[which])
        return [[np.argsort(np.concatenate(groups))], *(snippets.batch(which[at]) for at in groups)]

    def _encode(self, order: Tensors, *groups: Tensors) -> torch.Tensor:
        return torch.cat([self.network.encoder(*group) for group in groups]).index_select(0, *order)

    def _head(self, vectors: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        with self.hardware.fp32():
            embedding = self.network.joiner(vectors.float())
            return embedding, self.network.last(embedding)
