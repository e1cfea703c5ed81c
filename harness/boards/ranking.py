"""The figures of one metric's rows."""

from collections.abc import Collection, Iterable
from statistics import fmean, median

import numpy as np

from .. import statistics
from ..defaults import BASELINE
from ..ledger import LEVELS, Level, level_of
from ..records import Run, Setting
from .shape import Gain, Reference, Row, Spread

BySeed = dict[int, Run]

MOST_RIVALS = 20  # in a win table, beside the baseline
DIGITS = 6  # so that two machines write the same file


def lowest_level(runs: Iterable[Run]) -> Level:
    return min(map(level_of, runs), key=LEVELS.index)


def ranking(
    runs: dict[str, BySeed],
    metric: str,
    setting: Setting,
    seed_count: int,
    unsound: Collection[str],
    reference: Reference | None,
) -> list[Row]:
    labels, sign = np.array(setting.schedule), 1 if setting.higher_is_better[metric] else -1
    curves = {  # seeds × rounds
        method: np.array([[r.metrics[metric] for r in run.rounds] for run in held.values()])
        for method, held in runs.items()
        if held
    }
    areas = {method: statistics.aulc(labels, curve) for method, curve in curves.items()}
    sound = {m for m in areas if len(runs[m]) == seed_count and m not in unsound}
    order = sorted(areas, key=lambda m: (m not in sound, round(-sign * areas[m].mean(), DIGITS)))
    ranked = order[: len(sound)] if seed_count > 1 else []
    ranks, wins = {}, {}
    if ranked:
        scores = np.array([sign * areas[method] for method in ranked])
        ranks = dict(zip(ranked, statistics.ranks(scores), strict=True))
        rivals = [m for at, m in enumerate(ranked) if at < MOST_RIVALS or m == BASELINE]
        wins = _wins({method: sign * curves[method] for method in rivals})
    full = reference.scores.get(metric) if reference else None

    def baseline_for(method: str) -> np.ndarray | None:
        """Its curves on this method's seeds."""
        seeds = list(runs.get(BASELINE, ()))
        if method in (BASELINE, *unsound) or not runs[method].keys() <= set(seeds):
            return None
        return curves[BASELINE][[seeds.index(seed) for seed in runs[method]]]

    def row(method: str) -> Row:
        held, curve, gains, saved = runs[method], curves[method], None, None
        if (baseline := baseline_for(method)) is not None:
            gains = _gains(
                np.vstack([statistics.aulc(labels, curve - baseline), (curve - baseline).T])
            )
            means = (sign * each.mean(axis=0) for each in (curve, baseline))
            saved = round(statistics.labels_saved(labels, *means), DIGITS)
        area, *points = _spreads(np.vstack([areas[method], curve.T]))
        first = next(iter(held.values()))
        return Row(
            rank=ranks.get(method),
            method=method,
            acquisition=first.acquisition,
            distance=first.distance,
            feature=first.feature,
            options=first.options,
            plugins=first.plugins,
            level=lowest_level(held.values()),
            seeds=list(held),
            curve=points,
            aulc=area,
            gain=gains[0] if gains else None,
            gain_curve=gains[1:] if gains else None,
            labels_saved=saved,
            gap=None if full is None else round(points[-1].mean - full, DIGITS),
            wins=wins.get(method, {}),
            selection_seconds=round(
                median(sum(s.select for s in run.seconds) for run in held.values()), DIGITS
            ),
            unranked=last_scores(held.values(), but=setting.higher_is_better),
        )

    return [row(method) for method in order]


def last_scores(runs: Collection[Run], but: Collection[str] = ()) -> dict[str, float]:
    """The means of the metrics that all of `runs` have."""
    each = [run.rounds[-1].metrics for run in runs]
    shared = (name for name in each[0] if name not in but and all(name in s for s in each))
    return {name: round(fmean(scores[name] for scores in each), DIGITS) for name in shared}


def _wins(curves: dict[str, np.ndarray]) -> dict[str, dict[str, int]]:
    table = statistics.wins(np.array([curve.T[1:] for curve in curves.values()])).tolist()
    return {
        method: {
            rival: count for rival, count in zip(curves, counts, strict=True) if rival != method
        }
        for method, counts in zip(curves, table, strict=True)
    }


def _spreads(by_seed: np.ndarray) -> list[Spread]:
    if by_seed.shape[1] == 1:
        return [Spread(mean=mean, std=None) for (mean,) in _rounded(by_seed[:, 0])]
    columns = by_seed.mean(axis=1), by_seed.std(axis=1, ddof=1)
    return [Spread(mean=mean, std=std) for mean, std in _rounded(*columns)]


def _gains(by_seed: np.ndarray) -> list[Gain]:
    if by_seed.shape[1] == 1:
        return [Gain(mean=mean, low=None, high=None) for (mean,) in _rounded(by_seed[:, 0])]
    columns = statistics.paired(by_seed)[:3]
    return [Gain(mean=mean, low=low, high=high) for mean, low, high in _rounded(*columns)]


def _rounded(*columns: np.ndarray) -> list[list[float]]:
    return (np.column_stack(columns).round(DIGITS) + 0.0).tolist()  # adding 0 leaves no -0
