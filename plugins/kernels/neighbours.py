"""Nearest neighbours by inner product, on the run's device."""

import torch
from torch.nn import functional

from .blocks import spans
from .tensors import products

_BLOCK = 1 << 21
_LANES = 64


def largest_products(
    queries: torch.Tensor, keys: torch.Tensor, count: int, bias: torch.Tensor | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    """For each query, the `count` largest of ⟨query, key⟩ + bias, unsorted, and their keys."""
    lanes = _LANES if len(keys) > 2 * _LANES > 2 * count else 1
    padding = -len(keys) % lanes
    bias = keys.new_zeros(len(keys)) if bias is None else bias
    bias = functional.pad(bias, (0, padding), value=-torch.inf)
    keys = functional.pad(keys, (0, 0, 0, padding))
    found = [
        _largest(products(queries[some], keys, bias), count, lanes)
        for some in spans(len(queries), max(1024, _BLOCK // len(keys)))
    ]
    values, places = zip(*found, strict=True)
    return torch.cat(values), torch.cat(places)


def _largest(scores: torch.Tensor, count: int, lanes: int) -> tuple[torch.Tensor, torch.Tensor]:
    """A maximum is far quicker without its place, so that first rules out most columns."""
    if lanes == 1:
        return _top(scores, count)
    by_lane = scores.view(len(scores), -1, lanes)
    _, best_lanes = _top(by_lane.amax(dim=1), count)
    kept = by_lane.gather(2, best_lanes[:, None].expand(-1, by_lane.shape[1], -1))
    values, at = _top(kept.flatten(1), count)
    return values, at // count * lanes + best_lanes.gather(1, at % count)


def _top(scores: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    return scores.max(dim=1, keepdim=True) if count == 1 else scores.topk(count, sorted=False)
