"""`harness new`."""

import os
import shlex
from pathlib import Path

import click

from ..registry import BY_FAMILY
from .shared import FOLDER, example


@click.command(epilog=example("harness new acquisition my-method"))
@click.argument("family", type=click.Choice(sorted(BY_FAMILY)))
@click.argument("name")
@click.option("--in", "parent", type=FOLDER, default=".", help="Where its folder goes.")
def new(family: str, name: str, parent: Path) -> None:
    """Write an installable package in the folder NAME, with a working plugin to start from."""
    from .. import scaffold

    code = scaffold.write(family, name, parent)
    folder = shlex.quote(f"{parent}{os.sep}{name}")  # a bare name would be looked up on an index
    steps = f"pip install -e {folder}", f"harness check {name}", scaffold.trial(family, name)
    click.echo(f"Wrote the package {name}. Its {family} is in {code}. Next:\n")
    click.echo("\n".join(f"  {step}" for step in steps))
