"""A board's picture: for each metric, the learning curves and their gain over the baseline."""

import io
from itertools import cycle, product
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import wording
from .build import Board

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_GREY = "#555555"
_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "lines.markersize": 3.5,
}


def picture(board: Board) -> bytes:
    methods = sorted({row.method for rows in board.rankings.values() for row in rows})
    looks = cycle(product("os^D", _COLOURS))
    styles = {
        method: dict(
            zip(
                ("marker", "color"),
                ("x", _GREY) if method == board.baseline else next(looks),
                strict=True,
            )
        )
        for method in methods
    }
    with matplotlib.rc_context(_STYLE):
        height = 3 * len(board.rankings) + 0.5 + 0.2 * -(-len(methods) // 3)
        figure = Figure(figsize=(9, height), layout="constrained")
        panels = figure.subplots(len(board.rankings), 2, squeeze=False)
        lines: dict[str, Any] = {}
        for metric, (left, right) in zip(board.rankings, panels, strict=True):
            lines |= _draw_curves(left, board, metric, styles)
            _draw_gains(right, board, metric, styles)
        figure.suptitle(
            f"{wording.title(board)} · {board.setting.edition}", fontweight="bold", wrap=True
        )
        figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=120, metadata={"Software": None})
    return buffer.getvalue()


def _draw_curves(axes: Axes, board: Board, metric: str, styles: dict[str, Any]) -> dict[str, Any]:
    labels, lines = board.setting.schedule, {}
    for row in board.rankings[metric]:
        mean, std = np.array([(point.mean, point.std or 0) for point in row.curve]).T
        lines[row.method] = _band(axes, labels, mean, mean - std, mean + std, styles[row.method])
    if floors := board.setting.floors_of(metric):
        name = (max if board.setting.higher_is_better[metric] else min)(
            floors, key=floors.__getitem__
        )
        low, high = axes.get_ylim()
        # A floor far from the curves would flatten them.
        if abs(floors[name] - (low + high) / 2) < 0.9 * (high - low):
            axes.axhline(floors[name], color=_GREY, linestyle=":", linewidth=1)
            axes.annotate(
                f"floor: {name}",
                (labels[-1], floors[name]),
                (0, -3),
                textcoords="offset points",
                ha="right",
                va="top",
                color=_GREY,
            )
            axes.margins(y=0.1)
    axes.set(
        xlabel="labels", ylabel=wording.heading(board, metric), title="Mean ± standard deviation"
    )
    return lines


def _draw_gains(axes: Axes, board: Board, metric: str, styles: dict[str, Any]) -> None:
    axes.axhline(0, color=_GREY, linewidth=1)
    for row in board.rankings[metric]:
        if row.gain_curve:
            mean, low, high = np.array([(g.mean, g.low, g.high) for g in row.gain_curve], float).T
            _band(axes, board.setting.schedule, mean, low, high, styles[row.method])
    axes.set(xlabel="labels", ylabel=f"difference in {metric}")
    axes.set_title(
        f"Against {board.baseline}" + (", with 95% intervals" if board.seeds[1:] else "")
    )
    axes.set_visible(any(row.gain_curve for row in board.rankings[metric]))


def _band(
    axes: Axes, labels: list[int], mean: np.ndarray, low: np.ndarray, high: np.ndarray, style: Any
) -> Any:
    axes.fill_between(labels, low, high, color=style["color"], alpha=0.13, linewidth=0)
    return axes.plot(labels, mean, **style)[0]
