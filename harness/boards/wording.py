"""A board as plain words and cells, which the terminal and the Markdown page both show."""

from collections.abc import Iterable, Iterator, Mapping

from ..protocol import SEEDS
from .build import Board, Gain, Spread

NOTHING = "–"


def title(board: Board) -> str:
    options = ", ".join(f"{key}={value}" for key, value in board.setting.model_options.items())
    return f"{board.task} with {board.model}" + (f" ({options})" if options else "")


def facts(board: Board) -> list[str]:
    setting, schedule = board.setting, board.setting.schedule
    access = setting.how_to_get or "outsiders cannot get it, so this board is illustrative"
    weights = [f"Checkpoint: {setting.checkpoint}."] if setting.checkpoint else []
    rounds = len(schedule) - 1
    protocol = f"{schedule[0]:,} initial labels"
    if rounds:
        protocol += f", {rounds} × {schedule[1] - schedule[0]:,} more"
        if schedule[-1] == setting.pool_size:
            protocol += " (until the pool runs out)"
    fixed = setting.standard and set(board.seeds) >= set(SEEDS)
    return [
        *weights,
        f"Edition: {setting.edition} ({access}).",
        f"Protocol: {protocol} from a pool of {setting.pool_size:,}; {_seeds(board.seeds)}."
        + ("" if fixed else " This is not the fixed protocol."),
        f"Scored on {setting.test_size:,} {setting.on} examples; ± and intervals cover seeds only.",
    ]


def table(board: Board, metric: str) -> tuple[list[str], list[list[str]]]:
    """The header and the rows. A line break in a header is optional."""
    schedule, rounds = board.setting.schedule, len(board.setting.schedule) - 1
    shown = sorted({min(1, rounds), (rounds + 1) // 2, rounds})
    shares = [100 * (schedule[at] - schedule[0]) / board.setting.pool_size for at in shown]
    header = [
        "Rank",
        "Acquisition",
        *(f"{_share(share)}%\n({schedule[at]:,})" for at, share in zip(shown, shares, strict=True)),
        "AULC",
        f"vs {board.baseline}\n[95%]",
        "Select",
    ]
    digits = decimals(max(abs(at.mean) for row in board.rankings[metric] for at in row.curve))
    rows = [
        [
            str(row.rank or NOTHING),
            row.method,
            *(_spread(row.curve[at], digits) for at in shown),
            f"{row.aulc.mean:.{digits + 1}f}",
            _gain(row.gain, digits + 1),
            f"{row.selection_seconds:.1f} s",
        ]
        for row in board.rankings[metric]
    ]
    return header, rows


def unranked(board: Board) -> tuple[list[str], list[list[str]]] | None:
    """The header and the rows of the metrics that are not ranked, if there are any."""
    rows = board.rankings[board.setting.primary_metric]
    names = list(dict.fromkeys(name for row in rows for name in row.unranked))
    digits = {n: decimals(max(abs(row.unranked.get(n, 0)) for row in rows)) for n in names}

    def cell(scores: Mapping[str, float], name: str) -> str:
        return f"{scores[name]:.{digits[name]}f}" if name in scores else NOTHING

    cells = [[row.method, *(cell(row.unranked, name) for name in names)] for row in rows]
    return (["Acquisition", *(name.replace("_", " ") for name in names)], cells) if names else None


def heading(board: Board, metric: str) -> str:
    return metric if board.setting.higher_is_better[metric] else f"{metric} (lower is better)"


def decimals(largest: float) -> int:
    """Enough for a score out of 100, for a loss, or for a score out of 1."""
    return 1 + (largest < 10) + (largest <= 1)


def metric_notes(board: Board, metric: str) -> Iterator[str]:
    scored = {row.method: row.seeds for row in board.rankings[metric]}
    for row in board.rankings[board.setting.primary_metric]:
        if seeds := [seed for seed in row.seeds if seed not in scored.get(row.method, ())]:
            yield f"{row.method} was not scored on {metric} with {_seeds(seeds)}."
    floors = board.setting.floors_of(metric)
    if not floors:
        return
    rows = board.rankings[metric]
    digits = 3 if all(abs(at.mean) <= 1 for row in rows for at in row.curve) else 1
    yield f"Floors: {'; '.join(f'{name} {score:.{digits}f}' for name, score in floors.items())}."
    sign = 1 if board.setting.higher_is_better[metric] else -1
    hardest = max(sign * score for score in floors.values())
    if short := [row.method for row in rows if sign * row.curve[-1].mean <= hardest]:
        which = "any acquisition" if len(short) == len(rows) else ", ".join(short)
        yield f"{board.model} does not clear every floor on {metric} with {which}."


def rank_notes(board: Board) -> Iterator[str]:
    for method, seeds in board.lacking.items():
        yield f"{method} is not ranked: it lacks {_seeds(seeds)}."
    for method in board.outdated:
        yield (
            f"{method} is not ranked: it started from another model than {board.baseline} did. "
            "Run it again, or raise the model's version."
        )
    if len(board.seeds) == 1:
        yield "One seed gives no intervals or ranks."


def _seeds(seeds: Iterable[int]) -> str:
    first, *rest = seeds
    if len(rest) > 1 and rest[-1] - first == len(rest):
        return f"seeds {first}–{rest[-1]}"
    return f"seeds {', '.join(map(str, [first, *rest]))}" if rest else f"seed {first}"


def _share(percent: float) -> str:
    """Ten rounds of 1%, each rounded down, are still called 10%."""
    return f"{percent:.0f}" if abs(percent - round(percent)) < 0.04 * percent else f"{percent:.2g}"


def _spread(spread: Spread, digits: int) -> str:
    return " ± ".join(f"{v:.{digits}f}" for v in (spread.mean, spread.std) if v is not None)


def _gain(gain: Gain | None, digits: int) -> str:
    if gain is None:
        return NOTHING
    interval = "" if gain.low is None else f" [{gain.low:+.{digits}f}, {gain.high:+.{digits}f}]"
    return f"{gain.mean:+.{digits}f}{interval}"
