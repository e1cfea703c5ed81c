"""What a model or a distance is told of its surroundings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .examples import read_only
from .files import cache_folder, cached
from .provenance import digest

Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Context:
    kind: str
    classes: int = 0  # 0 for generation
    paired: bool = False
    tokenised: bool = False
    device: str = "cpu"
    language: str = ""
    scope: str | None = None  # covers the training inputs and the plugin's code and options
    code_scope: str | None = None  # covers the plugin's code and assets alone
    _memory: dict[str, Arrays] = field(default_factory=dict, init=False, repr=False)

    def cached(self, name: str, compute: Callable[[], Arrays], by_name: bool = False) -> Arrays:
        """Arrays that depend only on the inputs and options: computed once, then kept on disk.

        With `by_name`, the name states the inputs and options that matter, and others may change.
        """
        if name not in self._memory:
            if self.scope is None:
                arrays = compute()
            else:
                arrays = cached(self._entry(name, by_name), compute, _write, _read)
            self._memory[name] = {key: read_only(array) for key, array in arrays.items()}
        return self._memory[name]

    def has_cached(self, name: str, by_name: bool = False) -> bool:
        return name in self._memory or (cache_folder() / self._entry(name, by_name)).is_dir()

    def _entry(self, name: str, by_name: bool) -> str:
        return f"arrays/{digest(self.code_scope if by_name else self.scope, name)}"


def _write(arrays: Arrays, folder: Path) -> None:
    np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)


def _read(folder: Path) -> Arrays:
    with np.load(folder / "arrays.npz") as arrays:
        return dict(arrays)
