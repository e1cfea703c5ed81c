"""`harness list`."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

import click

from ..contracts import KINDS, Acquisition, Distance, Model, Plugin, Task
from ..errors import HarnessError
from ..registry import FAMILIES, Registry
from .shared import example, json_flag, print_json, print_table, say

_COLUMNS = {
    "task": ("kind", "metrics"),
    "model": ("kinds",),
    "acquisition": ("kinds", "needs"),
    "distance": ("reads",),
}


@click.command("list", epilog=example("harness list --json"))
@json_flag
def list_plugins(as_json: bool) -> int:
    """Show the installed tasks, models, acquisitions and distances."""
    registry, listing, clashes = Registry.installed(), {}, []
    for family in FAMILIES:
        described = []
        for name in registry.names(family):
            try:
                entry = registry.entry(family, name)
                described.append(_describe(entry.plugin) | {"distribution": entry.distribution})
            except HarnessError as clash:
                clashes.append(clash)
        listing[family.family] = described
    if as_json:
        print_json({f"{family}s": plugins for family, plugins in listing.items()})
    else:
        _print_tables(listing)
    for error in clashes:
        say(f"Error: {error}")
    return 2 if clashes else 0


def _describe(plugin: Plugin) -> dict[str, Any]:
    code = plugin.codes[0]
    docstring = "" if isinstance(code, str) else (code.__doc__ or "").strip()
    facts: dict[str, Any] = {
        "name": plugin.name,
        "description": plugin.description or docstring.partition("\n")[0],
    }
    match plugin:
        case Task():
            named = ("kind", "inputs", "paper_model", "source", "licence", "citation", "version")
            facts |= {name: getattr(plugin, name) for name in named}
            facts["metrics"] = [metric.name for metric in plugin.metrics]
        case Model():
            kinds = _in_order(plugin.kinds)
            provides = {kind: sorted(plugin.provides_for(kind)) for kind in kinds}
            facts |= {"kinds": kinds, "provides": provides, "version": plugin.version}
        case Acquisition():
            facts |= {"kinds": _in_order(plugin.kinds), "needs": sorted(plugin.needs)}
        case Distance():
            facts |= {"reads": plugin.reads, "metric": plugin.metric}
    return facts | {"options": {name: asdict(option) for name, option in plugin.options.items()}}


def _in_order(kinds: Collection[str]) -> list[str]:
    return [kind for kind in KINDS if kind in kinds]


def _print_tables(listing: dict[str, list[dict[str, Any]]]) -> None:
    for family, plugins in listing.items():
        keys = ("name", *_COLUMNS[family], "description")
        header = [name.capitalize() for name in (family, *keys[1:])]
        print_table(header, ([_cell(plugin[key]) for key in keys] for plugin in plugins))
        click.echo()
    options = [
        [f"{plugin['name']}.{name}", str(option["default"]), option["help"]]
        for plugins in listing.values()
        for plugin in plugins
        for name, option in plugin["options"].items()
    ]
    print_table(["Option (--set)", "Default", "Description"], options)


def _cell(value: str | list[str]) -> str:
    return value if isinstance(value, str) else "any" if value == list(KINDS) else ", ".join(value)
