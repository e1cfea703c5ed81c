"""What a plugin returns is checked here, before it can reach a score."""

from typing import Any

import numpy as np

from .context import Context
from .errors import HarnessError
from .examples import read_only

_SUM_TOLERANCE = 1e-3


def check_picks(picks: Any, count: int, pool_size: int) -> np.ndarray:
    positions = np.asarray(picks.tolist() if hasattr(picks, "tolist") else picks)
    if positions.ndim != 1:
        shape = f"an array of shape {positions.shape}" if positions.ndim else type(picks).__name__
        raise HarnessError(f"it returned {shape}, not a list of {count} positions")
    if len(positions) != count:
        raise HarnessError(f"it returned {len(positions)} positions, not {count}")
    if positions.dtype.kind not in "iu":
        raise HarnessError(f"it returned {positions.dtype} values, not integer positions")
    if len(outside := positions[(positions < 0) | (positions >= pool_size)]):
        raise HarnessError(f"it returned position {outside[0]}, outside range({pool_size})")
    values, times = np.unique(positions, return_counts=True)
    if times.max() > 1:
        raise HarnessError(f"it returned position {values[times.argmax()]} more than once")
    return positions


def check_predictions(predictions: Any, shape: tuple[int, ...], context: Context) -> np.ndarray:
    """`shape` is that of the true labels."""
    array = np.asarray(predictions, dtype=object if context.kind == "generation" else None)
    if array.shape != shape:
        raise HarnessError(f"it gave predictions of shape {array.shape}, not {shape}")
    if context.kind == "generation":
        if not all(isinstance(prediction, str) for prediction in array):
            raise HarnessError("it gave a prediction that is not a string")
        return array
    classes = 2 if context.kind == "multilabel" else context.classes
    if array.dtype.kind not in "biuf" or not np.isin(array, np.arange(classes)).all():
        raise HarnessError(f"it gave a prediction that is no class number from 0 to {classes - 1}")
    return array.astype(np.int64)


def check_output(name: str, result: Any, rows: int, context: Context) -> np.ndarray:
    if result is None:
        raise HarnessError(f"it declares {name}, but gave none")
    array = np.asarray(result, dtype=np.float32)
    per_class = name in ("probabilities", "dropout")
    per_sequence = name in ("confidence", "likelihood")
    if array.ndim != (1 if per_sequence else 2) or len(array) != rows:
        raise HarnessError(f"it gave {name} of shape {array.shape} for {rows} rows")
    if per_class and array.shape[1] != context.classes:
        raise HarnessError(f"it gave {name} for {array.shape[1]} classes, not {context.classes}")
    least, most = array.min(initial=0), array.max(initial=0)
    if not np.isfinite([least, most]).all():
        raise HarnessError(f"it gave {name} with a value that is not finite")
    if (per_class or per_sequence) and not 0 <= least <= most <= 1 + _SUM_TOLERANCE:
        raise HarnessError(f"it gave {name} outside 0 to 1")
    one_of_many = per_class and context.kind != "multilabel"
    if one_of_many and (abs(array.sum(axis=1) - 1) > _SUM_TOLERANCE).any():
        raise HarnessError(f"it gave {name} whose rows do not sum to 1")
    return read_only(array)
