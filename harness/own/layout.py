"""What a user says of their data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from ..contracts import KINDS
from ..errors import HarnessError, unknown
from .table import plain

LABEL = "label"


class Described(TypedDict, total=False):
    """The keywords, each as the flag of its name."""

    input: str | Sequence[str]
    label: str
    unlabelled: bool
    kind: str | None
    positive: str | None
    paired: bool | None
    language: str | None


@dataclass(frozen=True)
class Layout:
    inputs: Sequence[str] = ("code",)
    label: str = LABEL
    unlabelled: bool = False  # whether only batches give labels
    kind: str | None = None
    positive: str | None = None
    paired: bool | None = None
    language: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in (None, *KINDS):
            raise unknown("kind", str(self.kind), KINDS)
        if not self.inputs or len({*map(plain, [*self.inputs, self.label])}) <= len(self.inputs):
            raise HarnessError("--input and --label must each name another column.")
        if self.paired and len(self.inputs) != 2:
            raise HarnessError("A pair takes --input twice.")

    @classmethod
    def of(cls, described: Described) -> "Layout":
        for name in described.keys() - Described.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument '{name}'")
        details: dict[str, Any] = {**described}
        inputs = details.pop("input", cls.inputs)
        return cls([inputs] if isinstance(inputs, str) else [*inputs], **details)

    def flags(self) -> list[str]:
        named = [*(("input", name) for name in self.inputs), ("label", self.label)]
        named += [(name, getattr(self, name)) for name in ("kind", "positive", "language")]
        words = [word for name, value in named if value for word in (f"--{name}", str(value))]
        words += {True: ["--paired"], False: ["--not-paired"], None: []}[self.paired]
        return words + ["--unlabelled"] * self.unlabelled
