"""`harness predict`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from .. import defaults
from ..terminal import counted, inert
from .shared import SEED, data_flags, device_flag, example, json_flag, print_json, set_flag


@click.command(epilog=example("harness predict --data functions.csv --labels batch-001.csv"))
@data_flags(required=True)
@click.option("--model", metavar="NAME", help=f"{defaults.MODEL} by default.")
@set_flag
@click.option("--seed", type=SEED, default=0, metavar="K", help="The model's.")
@device_flag
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new file, of a kind that `select` writes; by default, the next predictions-NNN.csv.",
)
@json_flag
def predict(out: Path | None, assignments: Sequence[str], as_json: bool, **flags: Any) -> None:
    """Write a prediction and a confidence for each row that has no label."""
    from .. import api
    from ..options import as_values
    from ..own.writers import next_free

    out = out or next_free("predictions")
    found = api.predict(**flags, options=as_values(assignments), out=out)
    lines = [*found.audit_lines(), f"Wrote {counted(len(found.rows), 'prediction')} to {out}."]
    click.echo(inert("\n".join(lines)), err=as_json)
    if as_json:
        listed = {f"{name}s": found.columns[name] for name in ("prediction", "confidence")}
        print_json({"rows": found.rows, **listed, "out": str(out)})
