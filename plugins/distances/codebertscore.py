"""1 − CodeBERTScore (Zhou et al., 2023): the F1 of greedy matching between token vectors."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np
import torch

import harness

from ..kernels.batches import by_length
from ..kernels.checkpoints import Checkpoint
from ..kernels.ranking import lowest, sample
from ..kernels.tensors import on_device, products, to_numpy
from .encoder import Encoder

_LAYERS = {
    "neulab/codebert-java": 7,
    "neulab/codebert-python": 11,
    "neulab/codebert-javascript": 10,
    "neulab/codebert-c": 10,
    "neulab/codebert-cpp": 10,
    (_ANY_LANGUAGE := "microsoft/codebert-base-mlm"): 10,
}
_TOKENS_A_TILE = {"cpu": 1536, "cuda": 16_384}
_TIMED, _COUNTED = {"cpu": 16, "cuda": 256}, 1024  # snippets that an estimate encodes, tokenises


class Scores:
    """Holds the matched tokens' vectors of every distinct snippet, end to end."""

    def __init__(self, snippets: Sequence[str], encoder: Encoder, device: str) -> None:
        distinct: dict[bytes, tuple[int, np.ndarray, np.ndarray]] = {}
        self._identity = np.array(
            [
                distinct.setdefault(ids.tobytes(), (len(distinct), ids, matched))[0]
                for ids, matched in encoder.tokenise(snippets)
            ]
        )
        _, ids, matched = zip(*distinct.values(), strict=True)
        self._lengths = np.array([np.count_nonzero(mask) for mask in matched])
        self._starts = np.concatenate([[0], self._lengths.cumsum()])
        tokens, self._device = int(self._starts[-1]), device
        harness.require_memory(4 * tokens * encoder.width, "The token vectors")
        self._vectors = torch.zeros(tokens + 1, encoder.width, device="cpu")  # the last one pads
        wanted = np.flatnonzero(self._lengths)
        for place, vectors in encoder.encode([ids[at] for at in wanted]):
            at = wanted[place]
            self._vectors[self._starts[at] : self._starts[at + 1]] = vectors[matched[at]]

    def __call__(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        left, right = self._identity[rows], self._identity[columns]
        result = np.empty((len(left), len(right)), np.float32)
        tile = _TOKENS_A_TILE[self._device]
        across = [(at, self._tokens(right[at])) for at in self._batches(right, tile)]
        for down in self._batches(left, 2 * tile):
            ours = self._gather(self._tokens(left[down]))
            for at, tokens in across:
                result[np.ix_(down, at)] = to_numpy(1 - _f1(*ours, *self._gather(tokens)))
        result[left[:, None] == right] = 0
        return np.maximum(result, 0, out=result)

    def _batches(self, snippets: np.ndarray, tokens: int) -> list[np.ndarray]:
        return by_length(np.maximum(self._lengths[snippets], 1), tokens)

    def _tokens(self, snippets: np.ndarray) -> np.ndarray:
        """Snippets × the places of their vectors, padded."""
        steps = np.arange(max(1, self._lengths[snippets].max()))
        real = steps < self._lengths[snippets, None]
        return np.where(real, self._starts[snippets, None] + steps, self._starts[-1])

    def _gather(self, tokens: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        vectors = self._vectors.index_select(0, on_device(tokens.ravel(), "cpu"))
        lengths = np.maximum(np.count_nonzero(tokens < self._starts[-1], axis=1), 1)
        return vectors.to(self._device), on_device(lengths, self._device)


def _f1(
    left: torch.Tensor, left_lengths: torch.Tensor, right: torch.Tensor, right_lengths: torch.Tensor
) -> torch.Tensor:
    """A match counts for no less than 0, so the zero vectors that pad change nothing."""
    rows, columns = len(left_lengths), len(right_lengths)
    cosines = products(left, right).view(rows, -1, columns, len(right) // columns)
    precision = cosines.amax(dim=3).relu_().sum(dim=1) / left_lengths[:, None]
    recall = cosines.amax(dim=1).relu_().sum(dim=2) / right_lengths
    return 2 * precision * recall / (precision + recall).clamp_(min=1e-30)


def prepare(
    snippets: Sequence[str], context: harness.Context, encoder: str, layer: int, max_tokens: int
) -> Scores:
    loaded = Encoder(*_choose(context, encoder, layer), max_tokens, context.device)
    return Scores(snippets, loaded, context.device)


def assets(context: harness.Context, encoder: str, layer: int, max_tokens: int) -> dict[str, str]:
    checkpoint, layer = _choose(context, encoder, layer)
    return {"encoder": checkpoint.name, "layer": str(layer), "revision": checkpoint.digest()}


def cost(
    snippets: Sequence[str], context: harness.Context, encoder: str, layer: int, max_tokens: int
) -> harness.Cost:
    """Times a few snippets, and scales that by the tokens of many."""
    loaded = Encoder(*_choose(context, encoder, layer), max_tokens, context.device)
    counted = [snippets[at] for at in sample(len(snippets), _COUNTED, np.random.default_rng(0))]
    lengths = np.array([(len(ids), matched.sum()) for ids, matched in loaded.tokenise(counted)])
    # Of like length, as a real batch is.
    typical = lowest(abs(lengths[:, 0] - lengths[:, 0].mean()), _TIMED[context.device])
    longer = (lengths + 1).mean(axis=0) / (lengths + 1)[typical].mean(axis=0)
    timed, repeated = [counted[at] for at in typical], np.repeat(np.arange(len(typical)), 6)

    def seconds_each() -> tuple[float, float]:
        start = perf_counter()
        scores = Scores(timed, loaded, context.device)
        encoded = perf_counter()
        scores(repeated, repeated)
        return (encoded - start) / len(timed), (perf_counter() - encoded) / len(repeated) ** 2

    encoding, matching = np.minimum(seconds_each(), seconds_each())  # a first call is slow
    return harness.Cost(
        seconds_to_prepare=encoding * longer[0] * len(snippets),
        seconds_a_pair=matching * longer[1] ** 2,
        memory=4 * loaded.width * lengths[:, 1].mean() * len(snippets),
    )


def _choose(context: harness.Context, encoder: str, layer: int) -> tuple[Checkpoint, int]:
    if encoder == "auto":
        encoder = (
            own if (own := f"neulab/codebert-{context.language}") in _LAYERS else _ANY_LANGUAGE
        )
    checkpoint = Checkpoint(encoder, "--set codebertscore.encoder=")
    depth = checkpoint.config().num_hidden_layers
    if layer > depth:
        raise harness.HarnessError(f"the encoder '{encoder}' has {depth} layers, not {layer}")
    return checkpoint, layer or _LAYERS.get(encoder, depth)
