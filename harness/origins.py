"""Which distribution a plugin is from, and where others can get it."""

import json
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import Distribution
from urllib.parse import urlsplit

from .errors import HarnessError
from .provenance import DISTRIBUTION, own_code_digest
from .records import Origin
from .registry import BY_FAMILY, Entry, Registry

_PUBLIC = re.compile(r"(git\+)?https://[\w.-]+(:\d+)?(/[\w./@%+~#=-]*)?", re.ASCII)
_SOURCE_LABELS = ("source", "source code", "repository", "homepage")


def origin_of(entry: Entry) -> Origin:
    plugin, installed = entry.plugin, entry.origin.dist if entry.origin else None
    facts = _facts(installed) if installed else {}
    code = None if entry.distribution == DISTRIBUTION else own_code_digest(entry)
    described = {"family": plugin.family, "name": plugin.name, "description": plugin.summary}
    return Origin(**described, **facts, code=code)


def installed_origin(registry: Registry, recorded: Origin) -> Origin | None:
    """That of the plugin of the same name here."""
    with suppress(HarnessError, KeyError):
        return origin_of(registry.entry(BY_FAMILY[recorded.family], recorded.name))
    return None


def is_built_in(origin: Origin | None) -> bool:
    return origin is not None and origin.distribution == DISTRIBUTION


def is_public(source: str) -> bool:
    """An https address with no login and no query, either of which could hold a secret."""
    return bool(_PUBLIC.fullmatch(source))


@cache
def _facts(installed: Distribution) -> dict[str, str]:
    facts = {"distribution": installed.name, "version": installed.version}
    public = [] if installed.name == DISTRIBUTION else [*filter(is_public, _sources(installed))]
    return facts | ({"source": public[0]} if public else {})


def _sources(installed: Distribution) -> list[str]:
    """The commit that pip installed, then the addresses that the project gives."""
    direct = json.loads(installed.read_text("direct_url.json") or "{}")
    sources = []
    if (control := direct.get("vcs_info", {})).get("vcs") == "git":
        parts = urlsplit(direct["url"])
        address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        inside = f"#subdirectory={direct['subdirectory']}" if "subdirectory" in direct else ""
        sources.append(f"git+{address}@{control['commit_id']}{inside}")
    listed = (line.partition(",") for line in installed.metadata.get_all("Project-URL") or ())
    by_label = {label.strip().lower(): address.strip() for label, _, address in listed}
    return sources + [by_label[label] for label in _SOURCE_LABELS if label in by_label]
