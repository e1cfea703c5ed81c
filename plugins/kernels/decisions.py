"""The one rule by which every built-in classifier predicts, so that their scores compare."""

import numpy as np

import harness


def decide(probabilities: np.ndarray, context: harness.Context) -> np.ndarray:
    if context.kind == "multilabel":
        return probabilities > context.threshold
    return probabilities.argmax(axis=1)
