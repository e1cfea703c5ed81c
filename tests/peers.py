"""scikit-activeml on the outputs that a pool was given, for tests and benchmarks."""

import numpy as np
from skactiveml.base import SkactivemlClassifier


class Fixed(SkactivemlClassifier):
    """Its input is a column of row numbers, and it looks up their outputs."""

    def __init__(self, probabilities=None, embeddings=None):
        super().__init__()
        self.probabilities, self.embeddings = probabilities, embeddings

    def fit(self, X, y, sample_weight=None):
        return self

    def predict_proba(self, X, embed=False):
        rows = X[:, 0].astype(int)
        found = self.probabilities[rows]
        return (found, self.embeddings[rows]) if embed else found


def labels_of(size, labelled):
    """As in `output_pool`, the labelled rows are the last."""
    return np.where(np.arange(size) < size - labelled, np.nan, 0)


def query(strategy, probabilities, embeddings, labelled, n, **details):
    rows, labels = np.arange(len(probabilities))[:, None], labels_of(len(probabilities), labelled)
    model = Fixed(probabilities, embeddings)
    return strategy.query(rows, labels, model, fit_clf=False, batch_size=n, **details)
