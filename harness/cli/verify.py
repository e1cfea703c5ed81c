"""`harness verify`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import HarnessError
from ..registry import Registry
from ..terminal import counted, inert, say
from .shared import FOLDER, device_flag, example, json_flag, print_json

if TYPE_CHECKING:
    from ..ledger import Level
    from ..submission.verify import Outcome

_MOST_SECONDS = 600  # for a record, with --best-effort


@click.command(
    epilog=example(
        "harness verify leaderboard --new",
        "harness verify leaderboard/stdlib-topic --level reproduced --acq margin",
    )
)
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@click.option(
    "--level",
    type=click.Choice(["validated", "replayed", "reproduced"]),
    default="replayed",
    help="The level to grant.",
)
@click.option("--acq", "acquisitions", multiple=True, metavar="NAME", help="Check only this one.")
@click.option(
    "--new", is_flag=True, help="Pass over the records that have that level, or a refusal."
)
@click.option(
    "--best-effort",
    is_flag=True,
    help="Settle for a lower level where data or a plugin is missing, or a record takes 10 min.",
)
@click.option("--get-data", is_flag=True, help="Download the data that is missing.")
@click.option(
    "--against",
    type=FOLDER,
    metavar="DIR",
    help="A trusted leaderboard: check what PATH changes in it, and write nothing.",
)
@click.option("--allow-removals", is_flag=True, help="With --against, let records go or change.")
@device_flag
@json_flag
def verify(
    paths: Sequence[Path],
    level: Level,
    acquisitions: Sequence[str],
    new: bool,
    best_effort: bool,
    get_data: bool,
    against: Path | None,
    allow_removals: bool,
    device: str,
    as_json: bool,
) -> int:
    """Check the run records at each PATH, and show the level that they earn on their boards.

    \b
    validated   the record is consistent, and on the fixed protocol
    replayed    refitting along its picks gives its scores; none of the submitter's code runs
    reproduced  the plugin, which you have installed, gives its picks too
    """
    if against and (new or acquisitions or paths[1:] or not paths[0].is_dir()):
        raise HarnessError("--against takes one whole leaderboard, and neither --new nor --acq.")

    from ..store import record_files
    from ..submission import verify as checking
    from ..submission.changes import changes
    from ..submission.replay import Replayer

    refusals = []
    if against:
        proposed = changes(paths[0], against, allow_removals)
        files, refusals = proposed.records, proposed.refusals
    else:
        files = [file for p in paths for file in (record_files(p) if p.is_dir() else [p])]
    replayer = Replayer(
        Registry.installed(), device, get_data, _MOST_SECONDS if best_effort else None
    )
    demand = checking.Demand(level, best_effort, new, acquisitions, bool(against))
    outcomes, pages = [], []
    try:
        for outcome in checking.verify(files, paths, demand, replayer):
            outcomes.append(outcome)
            click.echo(inert(_line(outcome)), err=as_json)
    finally:  # after Ctrl-C, --new goes on from here
        if not against:
            pages = checking.enter(outcomes)
    if not (outcomes or new or against):
        raise HarnessError(f"There is no such run record at {', '.join(map(str, paths))}.")
    for refusal in refusals:
        click.echo(inert(f"{'refused':<11} {' '.join(refusal.split())}."), err=as_json)
    failed = [each for each in outcomes if not each.passed]
    if as_json:
        found = [{"path": str(o.path), "level": o.level, "reason": o.reason} for o in outcomes]
        print_json({"records": found, "refusals": refusals})
    tally = ", ".join(f"{n:,} {name}" for name, n in Counter(o.level for o in outcomes).items())
    say(f"Checked {counted(len(outcomes), 'record')}{tally and ': '}{tally}.")
    for page in pages:
        say(f"Wrote {page}.")
    if failed:
        could_not = failed[0].level == "validated"
        advice = " --best-effort settles for what can be checked here." if could_not else ""
        say(f"Error: {len(failed):,} fell short.{advice}")
    if refusals:
        say(f"Error: {counted(len(refusals), 'change')} cannot be accepted.")
    return 1 if failed or refusals else 0


def _line(outcome: Outcome) -> str:
    line = f"{outcome.level:<11} {outcome.run.title if outcome.run else outcome.path}"
    line += f": {outcome.reason}." if outcome.reason else ""
    line += f" ({outcome.path})" if outcome.run and not outcome.passed else ""
    return line.replace("\n", " ")
