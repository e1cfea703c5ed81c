"""Temperature scaling that needs no refit and no validation label.

A model's outputs on the examples that it was fitted to say nothing of its errors. Its outputs on
the last round's picks were made before their labels were known, so those are the held-out data.
"""

import numpy as np

import harness

from .distributions import as_distributions

_POWERS = np.geomspace(1 / 8, 8, 25)  # 1 / temperature; the middle one is 1
_TRUST = 20  # the model's own confidence counts for this many examples


def sharpened(p: np.ndarray, power: float) -> np.ndarray:
    scaled = (p / p.max(axis=-1, keepdims=True)) ** power
    return scaled / scaled.sum(axis=-1, keepdims=True)


def note_forecast(pool: harness.Pool, picks: np.ndarray) -> None:
    """Keep what the model says of `picks` now, for the next round's `fitted_power`."""
    p = as_distributions(pool.probabilities()[picks], pool.kind)
    pool.state["forecast"] = {
        "predictions": p.argmax(axis=-1).tolist(),
        "confidences": [float(sharpened(p, power).max(axis=-1).mean()) for power in _POWERS],
    }


def fitted_power(pool: harness.Pool) -> float:
    """The power on the probabilities at which the forecast's mean confidence was its accuracy."""
    if "forecast" not in pool.state:
        return 1.0
    predictions, confidences = (pool.state["forecast"][k] for k in ("predictions", "confidences"))
    if np.ptp(confidences) < 1e-9:  # flat or certain outputs, which no temperature changes
        return 1.0
    labels = pool.labelled.labels[-len(predictions) :]
    right = labels.reshape(len(labels), -1) == predictions
    accuracy = (right.sum() + _TRUST * confidences[len(_POWERS) // 2]) / (right.size + _TRUST)
    return float(np.exp(np.interp(accuracy, confidences, np.log(_POWERS))))
