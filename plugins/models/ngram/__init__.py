"""`ngram`: the default model, which needs no GPU and no download."""

import harness

from .classifier import PAIR, SINGLE, Classifier
from .features import Features, TfIdf
from .summarizer import Summarizer


def build(
    inputs: harness.Inputs, context: harness.Context, c: float, neighbours: int
) -> harness.Learner:
    if context.kind == "generation":
        return Summarizer(inputs, context, neighbours)
    return Classifier(features_of(inputs, context), context, c)


def features_of(inputs: harness.Inputs, context: harness.Context) -> Features:
    return TfIdf(PAIR if context.paired else SINGLE, inputs, context)
