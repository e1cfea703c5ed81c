"""Writes a new plugin's package from `templates/`."""

import keyword
import re
import sys
from importlib import metadata
from pathlib import Path

import jinja2
from packaging.utils import canonicalize_name

from .errors import HarnessError
from .registry import BY_FAMILY, Registry

_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_LONGEST = 40
_TRIALS = {
    "acquisition": "--task stdlib-topic --acq {}",
    "distance": "--task stdlib-topic --acq kcenter --distance {}",
    "model": "--task stdlib-topic --acq margin --model {}",
    "task": "--task {} --acq margin",
}


def trial(family: str, name: str) -> str:
    """A command that runs it under the fixed protocol, with no download."""
    return f"harness eval {_TRIALS[family].format(name)}"


def write(family: str, name: str, parent: Path) -> Path:
    """Gives the file that holds the plugin's code."""
    module, folder = name.replace("-", "_"), parent / name
    _require_free(family, name, module)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise HarnessError(f"{folder} is there already. Choose another name, or move it.")
    code = f"src/{module}/__init__.py"
    files = {
        code: f"{family}.py",
        f"tests/test_{module}.py": "test.py",
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        ".gitignore": "gitignore",
        ".github/workflows/publish.yml": "publish.yml",
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("harness"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    values = {"family": family, "name": name, "module": module, "trial": trial(family, name)}
    for place, template in files.items():
        (path := folder / place).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(templates.get_template(f"{template}.jinja").render(values), "utf-8")
    return folder / code


def _require_free(family: str, name: str, module: str) -> None:
    if not _NAME.fullmatch(name) or len(name) > _LONGEST:
        raise HarnessError(
            f"'{name}' cannot name a package. Start with a letter, and use up to {_LONGEST} "
            "lower-case letters, digits and hyphens, as in my-method."
        )
    registry, modules = Registry.installed(), metadata.packages_distributions()
    packages = {canonicalize_name(each) for owners in modules.values() for each in owners}
    takers = {
        f"an installed {family}": name in registry.names(BY_FAMILY[family]),
        "Python": keyword.iskeyword(module) or module in sys.stdlib_module_names,
        "harness": name in ("all", "harness", "leaderboard", "results", "tests"),
        "an installed package": module in modules or canonicalize_name(name) in packages,
    }
    for taker in (taker for taker, has_it in takers.items() if has_it):
        raise HarnessError(f"The name '{name}' is taken by {taker}. Choose another.")
