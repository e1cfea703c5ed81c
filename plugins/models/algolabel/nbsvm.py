"""After Wang and Manning (2012): an SVM on features that are scaled by naive Bayes' log odds."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

import harness

from ..ngram import features_of
from ..ngram.classifier import Classifier
from ..ngram.features import Joined
from ..ngram.svm import members_of
from .classic import word_features

# Chosen by cross-validation.
_IMAGINED = 10  # examples that hold each feature, with the classes in their usual shares
_LEAST_ODDS = 0.1


def build(inputs: harness.Inputs, context: harness.Context, c: float) -> "NbSvm":
    parts = features_of(inputs, context), word_features(inputs, context, 1, 2)
    return NbSvm(Joined(parts, inputs, context), context, c)


class NbSvm(Classifier):
    def _scales(self, features: csr_array, labels: np.ndarray, usable: np.ndarray) -> np.ndarray:
        """One for all classes, so that one pass over an example still trains them all."""
        features, labels = features[usable], labels[usable]
        members = members_of(labels, self._classes).astype(np.float32)
        holds = (features != 0).T.astype(np.float32)
        usual = (members.sum(axis=0) + 0.5) / (len(labels) + 1)
        shares = (holds @ members + _IMAGINED * usual) / (holds.sum(axis=1)[:, None] + _IMAGINED)
        odds = logit(shares) - logit(usual)
        scales = np.sqrt(np.sqrt(np.square(odds).mean(axis=1)) + _LEAST_ODDS)
        # An example keeps its length on average, so `c` means what it does without them.
        squares = np.square(features.data * scales[features.indices]).sum()
        return (scales * np.sqrt(len(labels) / (squares or len(labels)))).astype(np.float32)
