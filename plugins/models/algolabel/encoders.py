"""Each takes sequences end to end, with their lengths, and gives a vector for each."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...kernels.batches import by_length, rounded_up
from ...kernels.tensors import on_device, to_numpy
from . import lstm
from .vocabulary import WIDTH

DROPOUT = 0.3
_TOKENS, _PADDING = 32_768, 1024  # in a group of sequences of like length
_WINDOWS = (3, 4, 5)
_DRAWN = 32  # contexts of a solution in a training step. Given all, it learns them by heart.
_LARGEST_SCORE = 30  # so that its exponential needs no shift


def xavier(inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    nn.init.xavier_uniform_(layer.weight)
    return layer


def embedding(vectors: np.ndarray) -> nn.Embedding:
    """Frozen: with so few labels, tuning it only overfits."""
    return nn.Embedding.from_pretrained(torch.tensor(vectors))  # type: ignore[no-untyped-call]


def _rows(items: torch.Tensor, rows: np.ndarray) -> torch.Tensor:
    chosen = items.index_select(0, on_device(rows.ravel(), items.device))
    return chosen.view(*rows.shape, *items.shape[1:])


def _padded(
    run: Callable[[torch.Tensor], torch.Tensor],
    vectors: torch.Tensor,
    lengths: np.ndarray,
    backwards: bool,
) -> torch.Tensor:
    """`run` on places × sequences of like length. The padding comes last in either direction."""
    starts, found = lengths.cumsum() - lengths, np.empty(len(vectors), np.int64)
    parts: list[torch.Tensor] = []
    for group in by_length(lengths, _TOKENS, _PADDING):
        steps = np.arange(lengths[group].max())[:, None]
        real, steps = steps < lengths[group], np.minimum(steps, lengths[group] - 1)
        places = starts[group] + (lengths[group] - 1 - steps if backwards else steps)
        found[places[real]] = sum(map(len, parts)) + np.flatnonzero(real)
        parts.append(run(_rows(vectors, places)).flatten(0, 1))
    return _rows(torch.cat(parts), found)


class Attention(nn.Module):
    """A mean over each sequence, weighted by a learnt score."""

    def __init__(self, width: int, hidden: bool = True) -> None:
        super().__init__()
        layers = [xavier(width, WIDTH), nn.Tanh()] if hidden else []
        self.score = nn.Sequential(*layers, xavier(WIDTH if hidden else width, 1, bias=False))

    def forward(self, states: torch.Tensor, lengths: np.ndarray) -> torch.Tensor:
        owners = on_device(np.repeat(np.arange(len(lengths)), lengths), states.device)
        weights = self.score(states).clamp(-_LARGEST_SCORE, _LARGEST_SCORE).exp()
        totals, sums = (
            each.new_zeros(len(lengths), each.shape[1]).index_add(0, owners, each)
            for each in (weights, weights * states)
        )
        return sums / totals


class Recurrent(nn.Module):
    """Reads ids, or vectors, both ways. Without attention, its result is the two last states."""

    def __init__(
        self,
        embed: nn.Module,
        inputs: int = WIDTH,
        attention: bool = True,
        cell: Callable[[int, int], nn.Module] = nn.LSTM,
        hidden: int = WIDTH,
        dropout: float = DROPOUT,
    ) -> None:
        super().__init__()
        self.embed, self.width = nn.Sequential(embed, nn.Dropout(dropout)), 2 * hidden
        # Apart, since torch's two-way form would read the padding first.
        self.forwards, self.backwards = cell(inputs, hidden), cell(inputs, hidden)
        self.attention = Attention(self.width) if attention else None

    def forward(self, items: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        states = self._states(items, sizes := to_numpy(lengths))
        if self.attention:
            return self.attention(states, sizes)
        (ahead, behind), ends = states.chunk(2, dim=1), sizes.cumsum()
        return torch.cat([_rows(ahead, ends - 1), _rows(behind, ends - sizes)], dim=1)

    def _states(self, items: torch.Tensor, lengths: np.ndarray) -> torch.Tensor:
        rows = np.arange(len(items))
        if not items.is_floating_point():  # a word has one vector in a batch, and one dropout mask
            distinct, rows = np.unique(to_numpy(items), return_inverse=True)
            items = on_device(distinct, items.device)
        vectors, cells = self.embed(items), (self.forwards, self.backwards)
        if vectors.is_cpu and isinstance(self.forwards, nn.LSTM):
            return lstm.both_ways(cells, vectors, torch.from_numpy(rows), lengths)
        vectors = _rows(vectors, rows)
        ahead = _padded(lambda some: self.forwards(some)[0], vectors, lengths, backwards=False)
        behind = _padded(lambda some: self.backwards(some)[0], vectors, lengths, backwards=True)
        return torch.cat([ahead, behind], dim=1)


class Convolutional(nn.Module):
    """Filters over three, four and five words, each at its best place."""

    def __init__(self, embed: nn.Module) -> None:
        super().__init__()
        self.embed, self.width = nn.Sequential(embed, nn.Dropout(DROPOUT)), len(_WINDOWS) * WIDTH
        self.filters = nn.ModuleList(nn.Conv1d(WIDTH, WIDTH, window) for window in _WINDOWS)

    def forward(self, items: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        sizes, vectors = to_numpy(lengths), functional.pad(self.embed(items), (0, 0, 0, 1))
        starts, groups, parts = sizes.cumsum() - sizes, by_length(sizes, _TOKENS, _PADDING), []
        for group in groups:
            width = rounded_up(sizes[group].max(), 32)  # the CPU compiles a kernel for each
            steps = np.arange(width + max(_WINDOWS))
            real = steps < sizes[group, None]
            rows = _rows(vectors, np.where(real, starts[group, None] + steps, len(items))).mT
            found = torch.cat([filters(rows)[..., :width] for filters in self.filters], dim=1)
            parts.append((found * on_device(real[:, None, :width], items.device)).max(dim=2).values)
        return _rows(torch.cat(parts), np.argsort(np.concatenate(groups))).relu()


class Paths(nn.Module):
    """Code2Vec: a vector for each context of leaf, path and leaf, and attention over them."""

    def __init__(self, leaves: nn.Module, paths: int) -> None:
        super().__init__()
        self.leaves, self.paths, self.width = leaves, nn.Embedding(paths, WIDTH), WIDTH
        nn.init.xavier_uniform_(self.paths.weight)
        self.combine = nn.Sequential(nn.Dropout(DROPOUT), xavier(3 * WIDTH, WIDTH), nn.Tanh())
        self.attention = Attention(WIDTH, hidden=False)

    def forward(self, items: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        sizes = to_numpy(lengths)
        if self.training:
            drawn = torch.randint(1 << 30, (len(sizes), _DRAWN), device="cpu").numpy()
            rows = (sizes.cumsum() - sizes)[:, None] + drawn % sizes[:, None]
            items, sizes = _rows(items, rows.ravel()), np.full(len(sizes), _DRAWN)
        vectors = self.leaves(items[:, ::2]).flatten(1), self.paths(items[:, 1])
        return self.attention(self.combine(torch.cat(vectors, dim=1)), sizes)
