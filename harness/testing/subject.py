"""The plugin under test, and how its faults are told."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic
from unittest import SkipTest

from ..context import Context
from ..contracts import Distance, Model, Value, resolve
from ..errors import HarnessError, PluginError
from ..guard import blame
from ..options import Options
from ..registry import Entry, P, Registry

WRITES = (
    "It writes to an array that it was given. Others read the same array, so work on a .copy(), "
    "and write `a = a / b` for `a /= b`."
)
_HINTS = [
    *((sign, WRITES) for sign in ("read-only", "readonly", "WRITEABLE")),  # NumPy's and numba's
    (
        "KeyError: 'code'",
        "Not every task has the input 'code': a pair has 'first' and 'second'. Read all the "
        "values of `inputs`, or narrow its kinds.",
    ),
    ("outside range(", "It must return positions in the pool, and not ids."),
]
_NO_SUCH_OUTPUT = "which no model gives on this kind of task. Declare the kinds= that it suits."


class Fault(AssertionError):
    """A broken contract, in the author's terms. One `cause` can show in several `situation`s."""

    def __init__(self, cause: str, situation: str = "") -> None:
        super().__init__(f"{cause} Seen with {situation}." if situation else cause)
        self.cause = cause


@dataclass(frozen=True)
class Subject(Generic[P]):
    registry: Registry
    plugin: P
    assignments: Sequence[str]

    @property
    def entry(self) -> Entry:
        return self.registry.entry(type(self.plugin), self.plugin.name)

    @property
    def options(self) -> dict[str, Value]:
        return Options(self.assignments, [self.plugin]).of(self.plugin)

    @contextmanager
    def trying(self, situation: str) -> Iterator[None]:
        """What would fail a run is a `Fault`."""
        try:
            with blame(self.plugin):
                yield
        except PluginError as error:
            said = str(error).removeprefix(f"{self.plugin}: ").replace(str(self.plugin), "it", 1)
            cause = f"{said[0].upper()}{said[1:].rstrip('.')}."
            cause = next((f"{hint} {cause}" for sign, hint in _HINTS if sign in said), cause)
            if "model 'given' does not provide" in said:
                cause = f"{cause.partition(', which')[0]}, {_NO_SUCH_OUTPUT}"
            raise Fault(cause, situation) from error.__cause__

    def require_assets(self, context: Context) -> None:
        """A checkpoint or a compiler that is not here is no fault of the plugin's."""
        if isinstance(self.plugin, Model | Distance) and self.plugin.assets:
            try:
                with blame(self.plugin):
                    resolve(self.plugin.assets)(context, **self.options)
            except PluginError as error:
                if isinstance(error.__cause__, HarnessError):
                    raise SkipTest(str(error)) from None
                raise Fault(str(error), "its assets") from error.__cause__
