"""`harness select`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from .. import defaults
from ..contracts import FEATURES
from ..terminal import counted, inert, say
from .shared import COUNT, SEED, data_flags, device_flag, example, json_flag, print_json, set_flag


@click.command(
    epilog=example(
        "harness select --data functions.csv --input code -n 200",
        "harness select --data functions.csv --input code -n 200 --labels batch-001.csv",
    )
)
@data_flags(required=True)
@click.option("-n", type=COUNT, required=True, metavar="COUNT", help="Rows to choose.")
@click.option("--audit", default="10%", metavar="SHARE", help="How much of the batch is random.")
@click.option(
    "--acq", "acquisition", default=defaults.SELECT, metavar="NAME", help="The acquisition."
)
@click.option("--model", metavar="NAME", help=f"{defaults.MODEL} by default.")
@click.option("--distance", metavar="NAME", help="For an acquisition that takes one.")
@click.option("--feature", type=click.Choice(FEATURES), help="For an acquisition that takes one.")
@set_flag
@click.option(
    "--seed", type=SEED, default=0, metavar="K", help="The model's and the acquisition's."
)
@device_flag
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new .csv, .tsv, .xlsx, .jsonl or .parquet file; by default, the next batch-NNN.csv.",
)
@json_flag
def select(out: Path | None, assignments: Sequence[str], as_json: bool, **flags: Any) -> None:
    """Write the next rows to label, and estimate how good the model is so far."""
    from .. import api
    from ..options import as_values
    from ..own.writers import next_free, numbered

    given = {Path(batch).resolve().with_suffix("") for batch in flags["labels"]}
    forgotten = [str(p) for p in numbered("batch") if p.resolve().with_suffix("") not in given]
    out = out or next_free("batch", len(flags["labels"]))
    selection = api.select(**flags, options=as_values(assignments), out=out)
    if forgotten:
        say(f"Warning: --labels left out {', '.join(forgotten)}, whose rows may be offered again.")
    lines = selection.audit_lines()
    lines += [
        f"Wrote {counted(len(selection.rows), 'row')} to {out}. "
        f"Fill in its column '{flags['label']}', and add --labels {out}."
    ]
    click.echo(inert("\n".join(lines)), err=as_json)
    if as_json:
        audit = selection.audit and asdict(selection.audit)
        print_json({"rows": selection.rows, "out": str(out), "audit": audit})
