"""The one training loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

import harness

from ...kernels.blocks import spans
from .hardware import NOT_FINITE_ADVICE, Hardware

_WARM_UP = 0.1  # of the steps
_LARGEST_GRADIENT = 1.0
_WINDOW = 8  # batches whose examples are sorted together


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    warm_start: bool
    weight_decay: float = 0.0


@dataclass(frozen=True)
class Objective:
    """What to minimise over some labelled examples."""

    loss: Callable[[np.ndarray], torch.Tensor]  # the sum over those at these positions
    sizes: np.ndarray  # the tokens of each
    terms: np.ndarray  # how many terms each adds to the sum


def train(
    network: torch.nn.Module,
    objective: Objective,
    recipe: Recipe,
    hardware: Hardware,
    rng: np.random.Generator,
) -> None:
    """AdamW with linear warm-up and decay, on each batch's mean loss."""
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, weight_decay=recipe.weight_decay, fused=True)
    scaler = torch.amp.GradScaler(hardware.device, enabled=hardware.precision == "fp16")
    steps = recipe.epochs * -(-len(objective.sizes) // recipe.batch_size)
    rates = iter(recipe.learning_rate * schedule(steps))

    # The CPU adds sparse gradients into the dense ones that it keeps.
    clear = partial(optimiser.zero_grad, set_to_none=hardware.device != "cpu")

    def backward(batch: np.ndarray, some: np.ndarray) -> torch.Tensor:
        with hardware.forward():
            loss = objective.loss(batch[some]) / int(objective.terms[batch].sum())
        torch.autograd.backward(scaler.scale(loss))
        return loss.detach()

    def step(batch: np.ndarray) -> torch.Tensor:
        clear()
        parts = hardware.micro_batches(partial(backward, batch), objective.sizes[batch], clear)
        scaler.unscale_(optimiser)
        torch.nn.utils.clip_grad_norm_(weights, _LARGEST_GRADIENT)
        optimiser.param_groups[0]["lr"] = float(next(rates))
        scaler.step(optimiser)
        scaler.update()
        return torch.stack(parts).sum()

    network.train()
    try:
        with hardware.working():
            for _ in range(recipe.epochs):
                # One look an epoch, since a look makes the CPU wait for the GPU.
                losses = [step(batch) for batch in batches(objective.sizes, recipe.batch_size, rng)]
                if not torch.stack(losses).isfinite().all():
                    raise harness.HarnessError(f"its loss is not finite. {NOT_FINITE_ADVICE}")
    finally:
        optimiser.zero_grad()


def schedule(steps: int) -> np.ndarray:
    """The share of the learning rate at each step. None is 0, so even one step learns."""
    return np.interp(np.arange(1, steps + 1), [0, max(1, _WARM_UP * steps), steps + 1], [0, 1, 0])


def batches(sizes: np.ndarray, batch_size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """One epoch. Sorting within small random windows saves padding, and keeps batches mixed."""
    order = rng.permutation(len(sizes))
    whole = len(order) - len(order) % batch_size  # the short batch is not always the longest few
    for window in spans(whole, _WINDOW * batch_size):
        order[window] = order[window][np.argsort(sizes[order[window]], kind="stable")]
    cuts = list(spans(len(order), batch_size))
    return (order[cuts[at]] for at in rng.permutation(len(cuts)))
