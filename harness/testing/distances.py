"""What holds of every distance."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from .. import measure
from ..context import Context
from ..contracts import Distance, resolve
from . import samples
from .chance import require_repeatable, seeded
from .growth import Work, require_linear
from .subject import WRITES, Fault, Subject

Tested = Subject[Distance]
Items = np.ndarray | Sequence[str]
_ROWS, _ROUNDING = np.arange(40), 1e-5
_CONTEXT = partial(Context, "multiclass", 5, language="cpp")


def _items(subject: Tested, count: int = len(_ROWS), width: int = 7) -> Items:
    """The first two are copies."""
    if subject.plugin.reads == "inputs":
        first, *rest = samples.snippets(count - 1)
        return first, first, *rest
    vectors = np.random.default_rng(0).standard_normal((count, width), np.float32)
    vectors[1] = vectors[0]
    return vectors


def _odd_items(subject: Tested) -> dict[str, Items]:
    items, odd = _items(subject), samples.ODD_SNIPPETS
    if isinstance(items, np.ndarray):
        return {
            "some vectors of zeros": np.where(_ROWS[:, None] // 2 == 1, np.float32(0), items),
            "every vector the same": items[0 * _ROWS],
        }
    return {
        "code that is empty, foreign or 5,000 tokens long": (*items[: -len(odd)], *odd),
        "only empty code": ("",) * len(_ROWS),
    }


def _measured(
    subject: Tested,
    items: Items,
    situation: str = "ordinary items",
    blocks: Sequence[tuple[np.ndarray, np.ndarray]] = ((_ROWS, _ROWS),),
) -> list[np.ndarray]:
    subject.require_assets(_CONTEXT())
    options = subject.options
    with subject.trying(situation):
        block = measure.prepare(subject.plugin, items, _CONTEXT(), options)
        return [block(rows.copy(), columns.copy()) for rows, columns in blocks]


def _close(found: np.ndarray, expected: np.ndarray) -> bool:
    return np.allclose(found, expected, rtol=_ROUNDING, atol=_ROUNDING)


def _require_a_distance(subject: Tested, items: Items, situation: str) -> np.ndarray:
    (table,) = seeded(partial(_measured, subject, items, situation))
    if not _close(table, table.T):
        raise Fault("It is not symmetric. Average the two directions.", situation)
    if (largest := max(table.diagonal().max(), table[0, 1])) > _ROUNDING:
        raise Fault(
            f"It puts an item {largest:.3g} from itself or its copy, and that must be 0. "
            "For a similarity, return 1 − similarity.",
            situation,
        )
    return table


def symmetric(subject: Tested) -> None:
    if not _require_a_distance(subject, _items(subject), "ordinary items").any():
        raise Fault("It is 0 between all items, however they differ.")


def odd_items(subject: Tested) -> None:
    for situation, items in _odd_items(subject).items():
        _require_a_distance(subject, items, situation)


def blocks_agree(subject: Tested) -> None:
    some = np.array([20, 2, 20, 6, 39, 0])
    blocks = [(_ROWS, _ROWS), (some, _ROWS[::-2]), (_ROWS, some[:1]), (some[:1], some[1:2])]
    for situation, items in ({"ordinary items": _items(subject)} | _odd_items(subject)).items():
        whole, *parts = _measured(subject, items, situation, blocks)
        if not all(
            _close(part, whole[np.ix_(*at)]) for part, at in zip(parts, blocks[1:], strict=True)
        ):
            raise Fault(
                "A pair's distance changes with the rows and columns that are asked for beside it. "
                "Work out any scale or vocabulary once, in prepare.",
                situation,
            )


def repeatable(subject: Tested) -> None:
    require_repeatable(
        lambda: _measured(subject, _items(subject))[0].tolist(),
        "ordinary items",
        "a generator with a fixed seed",
    )


def leaves_items_alone(subject: Tested) -> None:
    _measured(subject, items := _items(subject))
    if not np.array_equal(items, _items(subject)):
        raise Fault(WRITES)


def declarations(subject: Tested) -> None:
    plugin = subject.plugin
    for situation, items in ({"ordinary items": _items(subject)} | _odd_items(subject)).items():
        (table,) = _measured(subject, items, situation)
        slack = _ROUNDING * max(1, table.max())
        if plugin.metric and (table > (table[:, :, None] + table).min(axis=1) + slack).any():
            raise Fault(
                "It declares metric=True, and yet a detour through a third item can be shorter. "
                "Acquisitions skip work on that promise, so leave it out.",
                situation,
            )
        if plugin.coordinates:
            with subject.trying(situation):
                points = np.asarray(resolve(plugin.coordinates)(items))
                straight = np.linalg.norm(points[:, None] - points, axis=2)
                in_order = table.ravel()[straight.ravel().argsort()]
            if np.diff(in_order).min() < -slack:
                raise Fault("Its coordinates do not rank pairs as its distances do.", situation)


def growth(subject: Tested) -> str | None:
    def at_size(size: int) -> Work:
        items, blocks = _items(subject, size, 256), [(np.arange(size), np.arange(4))]
        return partial(_measured, subject, items, f"{size:,} items", blocks)

    return require_linear(
        at_size, "Measure in block(rows, columns), and only what it is asked for."
    )


CHECKS = {
    "symmetric, and 0 between copies": symmetric,
    "odd items": odd_items,
    "a block is part of the whole": blocks_agree,
    "repeatable": repeatable,
    "leaves its items alone": leaves_items_alone,
    "what it declares is true": declarations,
    "growth of time and memory": growth,
}
