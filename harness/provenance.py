"""Digests of the code and libraries behind a result, so that a stale one is never reused."""

import ast
import hashlib
import json
import platform
import sys
import uuid
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement

from .registry import Entry

DISTRIBUTION = "active-code-harness"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def code_digest(*entries: Entry) -> str:
    """Covers the core, these plugins, the local modules that they import, and their libraries."""
    if any(entry.origin is None for entry in entries):
        return uuid.uuid4().hex  # a bare function: nothing says what it depends on
    packages = {"harness"}.union(*map(_packages, entries))
    distributions = {DISTRIBUTION, *(entry.distribution for entry in entries)}
    return digest(
        [_modules(package) for package in sorted(packages)],
        [libraries(distribution) for distribution in sorted(distributions)],
        platform.python_version(),
    )


def may_import(entry: Entry, library: str) -> bool:
    """Whether a third party's plugin names `library` in an import, however late that runs."""
    return entry.origin is None or any(library in _modules(package) for package in _packages(entry))


@cache
def libraries(distribution: str) -> dict[str, str]:
    """The installed versions of a distribution and of what it requires."""
    required = [Requirement(line) for line in metadata.requires(distribution) or ()]
    names = [distribution, *(r.name for r in required if not r.marker or r.marker.evaluate())]
    found = (installed for name in names for installed in metadata.distributions(name=name))
    return {installed.name: installed.version for installed in reversed(list(found))}


def _top_level(module: str) -> str:
    return module.partition(":")[0].partition(".")[0]


def _packages(entry: Entry) -> set[str]:
    code = entry.plugin.code
    module = code if isinstance(code, str) else getattr(code, "__module__", "harness")
    return {_top_level(module), *([_top_level(entry.origin.module)] if entry.origin else [])}


@cache
def _modules(package: str) -> dict[str, list[str]]:
    """`package` and its imports: the hashes of local modules' files, and libraries' versions."""
    parts: dict[str, list[str]] = {}
    pending = [package]
    while pending:
        name = pending.pop()
        if name in parts or name in sys.stdlib_module_names:
            continue
        files = _files(name) if name == package or _is_local(name, package) else None
        if files is None:
            parts[name] = _library_stamp(name)
            continue
        contents = {str(path): path.read_bytes() for path in files}
        parts[name] = [hashlib.sha256(content).hexdigest() for content in contents.values()]
        if name not in _own_packages():  # whose libraries `libraries` has in full
            pending += _imports(text for path, text in contents.items() if path.endswith(".py"))
    return parts


@cache
def _own_packages() -> set[str]:
    points = metadata.distribution(DISTRIBUTION).entry_points
    return {_top_level(point.module) for point in points}


def _roots(name: str) -> list[Path]:
    try:
        spec = find_spec(name)
    except ValueError:  # __main__, or a module made in memory
        spec = None
    if spec is None:
        return []
    return [Path(root) for root in spec.submodule_search_locations or [spec.origin or ""] if root]


def _files(name: str) -> list[Path]:
    found = (path for root in _roots(name) for path in (root, *sorted(root.rglob("*"))))
    return [path for path in found if path.is_file() and "__pycache__" not in path.parts]


def _is_local(name: str, importer: str) -> bool:
    """Whether a module is the author's own: outside site-packages, or installed with `importer`."""
    if not any(root.parent.name.endswith("-packages") for root in _roots(name)):
        return True
    return bool(set(_providers().get(name, ())) & set(_providers().get(importer, ())))


def _library_stamp(name: str) -> list[str]:
    return sorted(metadata.version(provider) for provider in _providers().get(name, ()))


_providers = cache(metadata.packages_distributions)


def _imports(sources: Iterable[bytes]) -> Iterator[str]:
    for source in sources:
        try:
            tree = ast.parse(source)
        except SyntaxError:  # the run that imports it reports this
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (_top_level(alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield _top_level(node.module)
