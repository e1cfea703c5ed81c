"""The first level: a record agrees with itself and with the fixed protocol. It needs no data."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ..defaults import BASELINE
from ..errors import HarnessError
from ..origins import is_public
from ..protocol import FIXED, SEEDS, initial_order, is_standard
from ..records import Run, parse_run

MOST_BYTES = 16_000_000  # the picks of a pool of 20 million
_MOST_CHARACTERS, _LARGEST_NUMBER = 1000, 1e12
_FOLDER_NAME = re.compile(r"[a-z0-9][a-z0-9_+-]{0,59}")
_PLAIN_NAME = re.compile(r"[!-'*-~]+")
_PATH = re.compile(
    r"""(^|[\s=:"'(,])(/[^/\s]|~\w*[/\\]|\.\.?[/\\]|[A-Za-z]:[/\\][^/]|\\\\|file:)"""
)


class Refused(HarnessError):
    """A record is not what it claims to be."""


class Ineligible(Refused):
    """A run may be honest, and is still not one that a leaderboard takes."""


def read_whole(path: Path) -> tuple[bytes, Run | None]:
    """A stranger's file and its record, or None where it is JSON of another kind."""
    if path.is_symlink() or not path.is_file():
        raise Refused("it is a link, or no plain file")
    if (size := path.stat().st_size) > MOST_BYTES:
        raise Refused(f"it has {size:,} bytes, and the limit is {MOST_BYTES:,}")
    stored = path.read_bytes()
    try:
        return stored, parse_run(stored, extra="forbid")
    except HarnessError as error:
        raise Refused(f"it {error}") from None


def off_protocol(run: Run) -> str | None:
    """Why a run belongs on no public board."""
    if run.setting.own_data is not None:
        return "it is on your own data"
    if not run.setting.standard:
        return "it is not on the fixed protocol"
    if run.seed not in SEEDS:
        return f"its seed is not one of {SEEDS[0]} to {SEEDS[-1]}"
    if run.extra_metrics:
        return "it has a --metric, which only that metric's own code could check"
    if bare := [origin.family for origin in run.plugins if not origin.distribution]:
        return f"its {bare[0]} is not from an installed package"
    return None


def validate(run: Run) -> None:
    unfinished = run.status != "finished" and "it has not finished"
    if reason := off_protocol(run) or unfinished or next(_unfit_for_print(run), None):
        raise Ineligible(reason)
    if fault := next(chain(_faults(run), _faults_of_picks(run)), None):
        raise Refused(fault)


def _unfit_for_print(run: Run) -> Iterator[str]:
    if not _FOLDER_NAME.fullmatch(run.task) or run.task == "runs":
        yield "its task's name is 'runs', or not of lower-case letters, digits and hyphens"
    # A description is prose, in which "/etc" is no one's path.
    prose = {origin.description for origin in run.plugins}
    for key, text in _texts(run.model_dump(exclude={"rounds": {"__all__": {"selected"}}})):
        if len(text) > _MOST_CHARACTERS:
            yield f"its {key} has over {_MOST_CHARACTERS:,} characters"
        if not (" ".join(text.split()) if key.endswith("description") else text).isprintable():
            yield f"its {key} has a character that cannot be printed"
        if text not in prose and _PATH.search(text):
            yield (
                f"its {key} holds a path, '{text}', which may show a user name and which nobody "
                "else has. Run it with a public name in its place, such as a Hub id"
            )
    for name in (run.model, run.acquisition, run.distance, run.feature):
        if name is not None and not _PLAIN_NAME.fullmatch(name):  # or it could pass for another
            yield f"the name {name!a} has a space, a bracket or a character beyond ASCII"


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield key, name
            yield from _texts(inner, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, key)


def _faults(run: Run) -> Iterator[str]:
    setting = run.setting
    if setting.on != FIXED.on or not is_standard(setting.schedule, setting.pool_size):
        yield "it claims the fixed protocol, and its split or its label counts are another's"
    if run.state or run.error:
        yield "it has finished, and yet holds a state or an error"
    if run.updated > datetime.now(UTC) + timedelta(days=1):
        yield "its date is in the future"
    own = tuple(f"{name}." for name in (run.acquisition, run.distance) if name)
    rest = {
        k: v for k, v in run.options.items() if k in setting.model_options or not k.startswith(own)
    }
    if rest != setting.model_options:
        yield "its options are not those of its setting and its acquisition"
    if setting.is_reference and run.method != BASELINE:
        yield f"it labels the whole pool at once, and its acquisition is not {BASELINE}"
    names = [
        (family, getattr(run, family)) for family in ("task", "model", "acquisition", "distance")
    ]
    if [(each.family, each.name) for each in run.plugins] != [pair for pair in names if pair[1]]:
        yield "it does not say where each of its plugins is from"
    if not all(is_public(each.source) for each in run.plugins if each.source):
        yield "a plugin's source is not a plain https address"
    scores = [*(round_.metrics for round_ in run.rounds), *setting.floors.values()]
    if any(abs(score) > _LARGEST_NUMBER for some in scores for score in some.values()):
        yield "a score is out of all range"
    if not all(0 <= time <= _LARGEST_NUMBER for times in run.seconds for _, time in times):
        yield "a time is out of all range"


def _faults_of_picks(run: Run) -> Iterator[str]:
    schedule, size = run.setting.schedule, run.setting.pool_size
    for at, picks in enumerate(run.picks):
        if len(picks) != (count := schedule[at] - (schedule[at - 1] if at else 0)):
            yield f"round {at} has {len(picks):,} picks, not {count:,}"
        if not 0 <= min(picks) <= max(picks) < size:
            yield f"round {at} picks a row outside the pool of {size:,}"
    if len(set(chain.from_iterable(run.picks))) < schedule[-1]:
        yield "it picks a row twice"
    if not np.array_equal(run.picks[0], initial_order(size, run.seed)[: schedule[0]]):
        yield f"round 0 is not the initial set of seed {run.seed}"
