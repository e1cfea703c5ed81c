"""Beam search for the likeliest sequence. A width of 1 is greedy decoding.

It finds what `generate` does with no length penalty. It is quicker because an example leaves the
batch once no beam can beat its best sequence, and because its beams share the encoder's keys.
"""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from .seq2seq import Seq2Seq

_CHUNK = 128


@dataclass(frozen=True)
class Search:
    start: int
    end: int
    width: int
    limit: int  # tokens, counting the end

    def __call__(
        self, network: Seq2Seq, encoded: torch.Tensor, real: torch.Tensor
    ) -> dict[str, torch.Tensor]:
        """Each example's tokens, padded with the end; their mean log-probability and mean state."""
        count, device = len(encoded), encoded.device
        found = torch.full((count, self.limit), self.end, device=device)
        best = torch.full((count,), -torch.inf, device=device)
        lengths = torch.ones(count, device=device)
        examples = torch.arange(count, device=device)  # those still open
        # A row for each beam of each open example.
        tokens = torch.full((count, 1), self.start, device=device)
        scores, states = torch.zeros(count, device=device), torch.zeros(count, 1, device=device)
        cache = found_states = None
        shared = network.has_fused_attention  # or else each beam holds a copy of the keys

        for length in range(1, self.limit + 1):
            with _BeamsShareKeys() if shared else nullcontext():
                step = network.decode(tokens[:, -1:], encoded, real, cache=cache)
            cache, states = step.cache, states + step.states
            if found_states is None:
                found_states = torch.zeros_like(states)
            top, parents, words = self._continuations(step.logits, scores, len(examples))

            ends = (words == self.end) | (length == self.limit)
            score, place = top.masked_fill(~ends, -torch.inf)[:, : self.width].max(dim=1)
            (won,) = torch.where(score > best[examples])
            winners, parent = examples[won], parents[won, place[won]]
            found[winners, : length - 1] = tokens[parent, 1:]
            found[winners, length - 1] = words[won, place[won]]
            best[winners], lengths[winners], found_states[winners] = (
                score[won],
                length,
                states[parent],
            )

            top, place = top.masked_fill(ends, -torch.inf).topk(self.width, dim=1)
            # A score only falls as a sequence grows.
            (kept,) = torch.where(top[:, 0] > best[examples])
            if not len(kept):
                break
            rows, words = (each.gather(1, place)[kept].flatten() for each in (parents, words))
            tokens = torch.cat([tokens[rows], words[:, None]], dim=1)
            scores, states = top[kept].flatten(), states[rows]
            cache.self_attention_cache.reorder_cache(rows)
            if len(kept) < len(examples) or not shared:
                sources = kept if shared else rows
                cache.cross_attention_cache.reorder_cache(sources)
                encoded, real = encoded[sources], real[sources]
            examples = examples[kept]

        assert found_states is not None
        return {"ids": found, "log": best / lengths, "output": found_states / lengths[:, None]}

    def _continuations(
        self, logits: torch.Tensor, scores: torch.Tensor, examples: int
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """For each example, best first: enough that `width` go on. Their scores, rows and words."""
        each = self.width + 1  # one of a beam's may be the end
        values, words = _largest(logits.log_softmax(dim=1), each)
        totals = (values + scores[:, None]).view(examples, -1)
        top, place = totals.topk(min(2 * self.width, totals.shape[1]), dim=1)
        place = place + torch.arange(examples, device=top.device)[:, None] * totals.shape[1]
        return top, place // each, words.flatten()[place]


def _largest(values: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """`topk` of each row. They lie in the `count` chunks with the largest maxima, or the rest."""
    chunks, device = values.shape[1] // _CHUNK, values.device
    if chunks <= count:
        return values.topk(count, dim=1)
    maxima = values[:, : chunks * _CHUNK].view(-1, chunks, _CHUNK).amax(dim=2)
    starts = maxima.topk(count, dim=1).indices[:, :, None] * _CHUNK
    rest = torch.arange(chunks * _CHUNK, values.shape[1], device=device).expand(len(values), -1)
    places = torch.cat([(starts + torch.arange(_CHUNK, device=device)).flatten(1), rest], dim=1)
    top, among = values.gather(1, places).topk(count, dim=1)
    return top, places.gather(1, among)


class _BeamsShareKeys(TorchFunctionMode):
    """Where there are keys for each example but a query for each beam, those are one sequence."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is functional.scaled_dot_product_attention and len(args[0]) != len(args[1]):
            query, key, *rest = args
            together = query.squeeze(2).unflatten(0, (len(key), -1)).transpose(1, 2)
            mixed = func(together, key, *rest, **kwargs)
            return mixed.transpose(1, 2).flatten(0, 1).unsqueeze(2)
        return func(*args, **(kwargs or {}))
