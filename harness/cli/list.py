"""`harness list`."""

from collections.abc import Collection, Iterator
from dataclasses import asdict
from itertools import chain
from typing import Any

import click

from ..contracts import KINDS, Acquisition, Distance, Model, Plugin, Task
from ..errors import HarnessError
from ..registry import FAMILIES, Registry
from ..terminal import say
from .shared import example, json_flag, print_json, print_table

_COLUMNS = {
    "task": ("kind", "metrics"),
    "model": ("kinds", "inputs", "provides"),
    "acquisition": ("kinds", "needs", "feature"),
    "distance": ("reads", "centre"),
}
_CLASSIFICATION = [kind for kind in KINDS if kind != "generation"]

Table = tuple[list[str], list[list[str]]]


@click.command("list", epilog=example("harness list --json"))
@json_flag
@click.option("--markdown", is_flag=True, help="Print the tables as Markdown.")
def list_plugins(as_json: bool, markdown: bool) -> int:
    """Show the installed tasks, models, acquisitions and distances.

    An acquisition runs where it suits the task's kind, and the model provides the outputs that
    it needs. One that needs a distance takes --distance, and one with a feature takes --feature.
    """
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
        for at, (header, rows) in enumerate(_tables(listing)):
            click.echo("\n" * (at > 0), nl=False)
            (_print_markdown if markdown else print_table)(header, rows)
    for error in clashes:
        say(f"Error: {error}")
    return 2 if clashes else 0


def _describe(plugin: Plugin) -> dict[str, Any]:
    facts: dict[str, Any] = {"name": plugin.name, "description": plugin.summary}
    match plugin:
        case Task():
            named = (
                "kind",
                "inputs",
                "language",
                "paper_model",
                "source",
                "licence",
                "citation",
                "version",
            )
            facts |= {name: getattr(plugin, name) for name in named}
            facts["metrics"] = [metric.name for metric in plugin.metrics if metric.ranked]
        case Model():
            kinds = _in_order(plugin.kinds)
            provides = {kind: sorted(plugin.provides_for(kind)) for kind in kinds}
            facts |= {"kinds": kinds, "provides": provides, "version": plugin.version}
            facts |= {"suffix": plugin.suffix, "inputs": sorted(plugin.inputs or ["any"])}
        case Acquisition():
            kinds = _in_order(plugin.kinds)
            clusters = plugin.takes("feature") or plugin.takes("distance")
            facts |= {
                "kinds": kinds,
                "needs": {kind: sorted(plugin.needs_for(kind)) for kind in kinds},
                "feature": {kind: plugin.default_feature(kind) for kind in kinds if clusters},
            }
        case Distance():
            facts |= {"reads": plugin.reads, "metric": plugin.metric}
            facts["centre"] = "centroid" if plugin.coordinates else "medoid"
    return facts | {"options": {name: asdict(option) for name, option in plugin.options.items()}}


def _in_order(kinds: Collection[str]) -> list[str]:
    return [kind for kind in KINDS if kind in kinds]


def _tables(listing: dict[str, list[dict[str, Any]]]) -> Iterator[Table]:
    for family, plugins in listing.items():
        keys = ("name", *_COLUMNS[family], "description")
        header = [name.capitalize() for name in (family, *keys[1:])]
        yield header, [[_name(p), *(_cell(p[key]) for key in keys[1:])] for p in plugins]
    owners: dict[tuple[str, str, str], list[str]] = {}  # plugins that share an option share its row
    for plugin in chain.from_iterable(listing.values()):
        for name, option in plugin["options"].items():
            row = name, str(option["default"]), _help(option)
            owners.setdefault(row, []).append(plugin["name"])
    options = [[", ".join(names), *row] for row, names in owners.items()]
    yield ["Plugin", "Option (--set PLUGIN.OPTION)", "Default", "Description"], options


def _name(plugin: dict[str, Any]) -> str:
    return plugin["name"] + (f":{suffix.upper()}" if (suffix := plugin.get("suffix")) else "")


def _help(option: dict[str, Any]) -> str:
    return option["help"] + (f" ({' or '.join(option['choices'])})" if option["choices"] else "")


def _cell(value: str | list[str] | dict[str, Any]) -> str:
    if isinstance(value, dict):  # by kind: the first kind's value, then those that differ
        kinds_of: dict[str, list[str]] = {}
        for kind, its_value in value.items():
            kinds_of.setdefault(_cell(its_value), []).append(kind)
        cells = list(kinds_of)
        others = (f"{_cell(kinds_of[cell])}: {cell or 'nothing'}" for cell in cells[1:])
        return "; ".join(filter(None, [*cells[:1], *others]))
    if value == list(KINDS):
        return "any"
    if value == _CLASSIFICATION:
        return "classification"
    return value if isinstance(value, str) else ", ".join(value)


def _print_markdown(header: list[str], rows: list[list[str]]) -> None:
    from ..boards.markdown import table

    click.echo(table(header, rows))
