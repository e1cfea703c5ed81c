"""Turns `--set PLUGIN.OPTION=VALUE` into typed values."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from .contracts import Option, Plugin, Value
from .errors import HarnessError, unknown


class Options:
    """The options of the plugins in one command."""

    def __init__(self, assignments: Iterable[str], plugins: Iterable[Plugin]) -> None:
        declared = {
            f"{plugin.stem}.{name}": option
            for plugin in plugins
            for name, option in plugin.options.items()
        }
        self._changed: dict[str, Value] = {}
        for key, text in map(_split, assignments):
            if key not in declared:
                raise unknown("option of this command's plugins named", key, declared)
            self._changed[key] = _parse(key, text, declared[key])

    def of(self, plugin: Plugin) -> dict[str, Value]:
        """Every option of `plugin`, as the keywords that its code takes."""
        return dict(plugin.keywords) | {
            name: self._changed.get(f"{plugin.stem}.{name}", option.default)
            for name, option in plugin.options.items()
        }

    def changed(self, *plugins: Plugin) -> Mapping[str, Value]:
        """The options that differ from their defaults, as `--set` spells them."""
        return {
            f"{plugin.stem}.{name}": value
            for plugin in plugins
            for name, option in plugin.options.items()
            if (value := self.of(plugin)[name]) != option.default
        }


def as_assignments(values: Mapping[str, Value] | None) -> list[str]:
    return [f"{key}={value}" for key, value in (values or {}).items()]


def as_values(assignments: Iterable[str]) -> dict[str, Value]:
    return dict(map(_split, assignments))


def _split(assignment: str) -> tuple[str, str]:
    key, equals, text = assignment.partition("=")
    if not equals or "." not in key:
        raise HarnessError(f"--set takes PLUGIN.OPTION=VALUE, not '{assignment}'.")
    return key, text


def _parse(key: str, text: str, option: Option) -> Value:
    kind: Any = type(option.default)
    if option.choices:
        kind = Literal[tuple(option.choices)]
    elif kind in (int, float):
        kind = Annotated[kind, Field(ge=option.minimum, le=option.maximum, allow_inf_nan=False)]
    try:
        return TypeAdapter(kind).validate_python(text)
    except ValidationError as error:
        raise HarnessError(f"--set {key}={text}: {error.errors()[0]['msg']}.") from None
