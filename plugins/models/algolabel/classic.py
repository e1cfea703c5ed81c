"""The paper's baselines on TF-IDF: a linear SVM, a random forest and XGBoost."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix

import harness

from ...kernels.decisions import decide
from ...kernels.threads import THREADS
from ...kernels.tokens import Split, Tokens, tokenise
from ..ngram.classifier import Classifier
from ..ngram.features import Features, TfIdf
from ..ngram.tfidf import MAX_TOKENS, View
from .preprocessing import as_words


def _words(texts: Sequence[str]) -> Tokens:
    return tokenise(texts, Split.SPACES, MAX_TOKENS)


def word_features(inputs: harness.Inputs, context: harness.Context, *orders: int) -> Features:
    views = [View(_words, order) for order in orders]
    texts = partial(as_words, language=context.language)
    return TfIdf(views, inputs, context, texts, f"features of {orders} words")


def svm(inputs: harness.Inputs, context: harness.Context, c: float) -> harness.Learner:
    return Classifier(word_features(inputs, context, 1, 2), context, c)


class Trees(harness.Learner):
    """It has no `save`: a round starts afresh, so a resumed run fits it again."""

    def __init__(
        self, inputs: harness.Inputs, context: harness.Context, trees: int, depth: int
    ) -> None:
        self._features, self._context = word_features(inputs, context, 1), context
        self._trees, self._depth, self._multilabel = trees, depth, context.kind == "multilabel"

    @abstractmethod
    def _grow(self, features: csr_matrix, labels: np.ndarray, seed: int) -> None: ...

    @abstractmethod
    def _probabilities(self, features: csr_matrix) -> np.ndarray: ...

    def fit(self, rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        self._grow(_matrix(self._features.train[rows]), labels, int(rng.integers(1 << 31)))

    def predict(self, inputs: harness.Inputs) -> np.ndarray:
        return decide(self._probabilities(_matrix(self._features.of(inputs))), self._context)

    def outputs(self, rows: np.ndarray, names: Collection[str]) -> dict[str, np.ndarray]:
        def probabilities() -> np.ndarray:
            return self._probabilities(_matrix(self._features.train[rows])).astype(np.float32)

        return self._features.outputs(rows, names, probabilities)


def _matrix(features: csr_array) -> csr_matrix:
    """As both libraries take it: with 32-bit indices, and a column at least."""
    indices, starts = features.indices.astype(np.int32), features.indptr.astype(np.int32)
    rows, columns = features.shape
    return csr_matrix((features.data, indices, starts), (rows, max(1, columns))).sorted_indices()


class Forest(Trees):
    def _grow(self, features: csr_matrix, labels: np.ndarray, seed: int) -> None:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        vars(self).pop("_forest", None)
        nodes = int(1.3 * len(labels)) * self._trees  # two for each distinct example drawn
        harness.require_memory(nodes * (64 + 8 * self._context.classes), "The forest")
        # On columns of 0 and 1, squared error is the Gini impurity.
        kind = RandomForestRegressor if self._multilabel else RandomForestClassifier
        settings = {"max_depth": self._depth, "max_features": "sqrt", "random_state": seed}
        self._forest = kind(self._trees, **settings, n_jobs=THREADS).fit(features, labels)
        self._forest.n_jobs = 1  # threads would add the trees up in any order

    def _probabilities(self, features: csr_matrix) -> np.ndarray:
        if self._multilabel:
            return self._forest.predict(features).reshape(features.shape[0], -1)
        found = np.zeros((features.shape[0], self._context.classes))
        found[:, self._forest.classes_] = self._forest.predict_proba(features)
        return found


class Boosted(Trees):
    def _grow(self, features: csr_matrix, labels: np.ndarray, seed: int) -> None:
        import xgboost

        settings: dict[str, Any] = {"max_depth": self._depth, "seed": seed, "nthread": THREADS}
        settings |= {"learning_rate": 0.05, "colsample_bytree": 0.2, "max_bin": 8}
        if self._multilabel:
            settings |= {"objective": "binary:logistic"}
        else:
            settings |= {"objective": "multi:softprob", "num_class": self._context.classes}
        self._booster = xgboost.train(settings, xgboost.DMatrix(features, labels), self._trees)

    def _probabilities(self, features: csr_matrix) -> np.ndarray:
        return self._booster.inplace_predict(features).reshape(features.shape[0], -1)
