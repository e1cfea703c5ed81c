"""The classifier: a linear SVM whose scores are calibrated by temperature."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.special import expit, logsumexp

import harness

from ...kernels.threads import in_parallel
from .features import Features
from .panels import Panels, times
from .svm import Svm
from .tfidf import WORDS, View, symbols

# Chosen on validation data. A pair's vector is twice as long, and gained nothing from more views.
SINGLE = (View(symbols, 4, weight=0.5, outlined=True), View(symbols, 2), *WORDS)
PAIR = WORDS

_EPOCHS_BEFORE_CALIBRATION, _EPOCHS_AFTER = 2, 4
_HELD_BACK_SHARE, _HELD_BACK_MOST = 0.2, 1000
# Of `c`. A function in many pairs is easily memorised, and so are tags that people half agree on.
_LOW_COST = 0.1
_DROPOUT = 0.1


class Classifier(harness.Learner):
    def __init__(self, features: Features, context: harness.Context, c: float) -> None:
        self.features = features
        self._multilabel, self._threshold = context.kind == "multilabel", context.threshold
        self._classes = context.classes
        self._c = c * _LOW_COST if context.paired or self._multilabel else c

    def fit(self, rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        """Calibrates on labelled examples that are held back at first, then goes on with all."""
        features = self.features.train[rows]
        held = min(int(_HELD_BACK_SHARE * len(rows)), _HELD_BACK_MOST)
        held_back, rest = np.split(rng.permutation(len(rows)), [held])
        if (scales := self._scales(features, labels, rest)) is not None:
            features.data *= scales[features.indices]
        svm = Svm(features, labels, self._classes, self._c)
        svm.descend(_epochs(rest, _EPOCHS_BEFORE_CALIBRATION, rng))
        sharpness = _calibrate(times(features, svm.weights, held_back), labels[held_back])
        svm.descend(_epochs(np.arange(len(rows)), _EPOCHS_AFTER, rng))
        self._always_labelled = self._multilabel and bool(labels.any(axis=1).all())
        self._adopt(rows, svm.duals.dense() * np.float32(sharpness), scales)

    def predict(self, inputs: harness.Inputs) -> np.ndarray:
        if self._multilabel:
            return self.decide(self.estimate(inputs))
        return self.decide(times(self.features.of(inputs), self._weights))  # a softmax keeps order

    def estimate(self, inputs: harness.Inputs) -> np.ndarray:
        return self._squashed(times(self.features.of(inputs), self._weights))

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        if not self._multilabel:
            return probabilities.argmax(axis=1)
        # Where every example has a label, what counts is a label's probability given that.
        some = 1 - (1 - probabilities).prod(axis=1, keepdims=True) if self._always_labelled else 1
        return probabilities > self._threshold * some

    def outputs(self, rows: np.ndarray, names: Collection[str]) -> dict[str, np.ndarray]:
        return self.features.outputs(rows, names, lambda: self._probabilities(self._weights, rows))

    def dropout(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Masks input features. One mask serves all rows, so a pass is one sampled model."""
        kept = rng.random(self.features.train.shape[1]) >= _DROPOUT
        return self._probabilities(self._weights.scaled(kept / np.float32(1 - _DROPOUT)), rows)

    def save(self, folder: Path) -> None:
        np.savez(folder / "classifier.npz", always=self._always_labelled, **self._fitted)

    def load(self, folder: Path) -> None:
        with np.load(folder / "classifier.npz") as saved:
            self._always_labelled = bool(saved["always"])
            self._adopt(saved["rows"], saved["duals"], saved.get("scales"))

    def _scales(
        self, features: csr_array, labels: np.ndarray, usable: np.ndarray
    ) -> np.ndarray | None:
        """A subclass's factor for each feature, learnt from the `usable` examples."""
        return None

    def _probabilities(self, weights: Panels, rows: np.ndarray) -> np.ndarray:
        return self._squashed(times(self.features.train, weights, rows))

    def _squashed(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores) if self._multilabel else _softmax(scores)

    def _adopt(self, rows: np.ndarray, duals: np.ndarray, scales: np.ndarray | None) -> None:
        # A fitted model and a loaded one both get their weights here, so they agree to the bit.
        self._fitted: dict[str, Any] = {"rows": rows, "duals": duals}
        self._weights = Panels.of(times(self.features.train[rows].T.tocsr(), Panels.of(duals)))
        if scales is not None:
            self._fitted["scales"], self._weights = scales, self._weights.scaled(scales**2)


def _epochs(examples: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return np.concatenate([rng.permutation(examples) for _ in range(count)])


def _calibrate(scores: np.ndarray, labels: np.ndarray) -> float:
    """The factor on the scores that gives the least log loss."""
    if not len(labels):
        return 1.0
    if labels.ndim == 2:  # each label is a choice between two classes
        scores, labels = np.outer(scores, np.array([0, 1], np.float32)), labels.ravel()
    # Platt's smoothing keeps the factor finite where every example is right.
    doubt = 1 / (len(labels) + 2)
    target = (1 - doubt) * scores[np.arange(len(labels)), labels].mean() + doubt * scores.mean()

    def loss(factor: float) -> float:
        return float(logsumexp(np.float32(factor) * scores, axis=1).mean() - factor * target)

    return float(minimize_scalar(loss, bounds=(0.5, 50), options={"xatol": 0.02}).x)


def _softmax(scores: np.ndarray) -> np.ndarray:
    """In place, a few rows at a time so that they stay in the cache."""

    def convert(start: int, stop: int) -> None:
        for some in np.array_split(scores[start:stop], scores[start:stop].size // (1 << 17) + 1):
            some -= some.max(axis=1, keepdims=True)
            np.exp(some, out=some)
            some /= some.sum(axis=1, keepdims=True)

    in_parallel(convert, len(scores), grain=4096)
    return scores
