"""Finds randomness that does not come from the seed."""

import random
import sys
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..protocol import Stream, seed_globals
from .subject import Fault

T = TypeVar("T")


def seeded(work: Callable[[], T], seed: int = 0) -> T:
    seed_globals(Stream.GLOBALS, seed, 0)
    return work()


def require_repeatable(
    work: Callable[[], object], situation: str, instead: str, globals_allowed: bool = False
) -> None:
    """`work` gives something that `==` compares. `instead` names the generator to use."""
    work()  # an import may draw
    before, first, after = seeded(_states), work(), _states()
    if seeded(work) != first:
        raise Fault(
            "Two calls with one seed differ. It has a generator with no seed, such as "
            f"np.random.default_rng(), reads the clock, or remembers its last call. Use {instead}.",
            situation,
        )
    if not globals_allowed and any(seeded(work, seed) != first for seed in (1, 2)):
        drawn = " and ".join(name for name in before if before[name] != after[name])
        raise Fault(
            f"It depends on global randomness ({drawn or 'a global generator'}), which any other "
            f"code can move. Use {instead}, and seed libraries from it.",
            situation,
        )


def _states() -> dict[str, object]:
    _, words, *position = np.random.get_state()
    states = {
        "Python's random": random.getstate(),
        "np.random": (np.asarray(words).tobytes(), position),
    }
    torch = sys.modules.get("torch")
    return {**states, "torch": torch and torch.get_rng_state().numpy().tobytes()}
