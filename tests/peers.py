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


def logistic_labels(train, held_out):
    """Untuned TF-IDF with logistic regression, at AlgoLabel's threshold."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    vectoriser = TfidfVectorizer(
        sublinear_tf=True, ngram_range=(1, 2), min_df=2, token_pattern=r"\w+|\S"
    )
    texts = [
        [" ".join(some.inputs.snippets[at] for at in row) for row in some.inputs.index]
        for some in (train, held_out)
    ]
    known, new = vectoriser.fit_transform(texts[0]), vectoriser.transform(texts[1])
    peer = LogisticRegression(solver="liblinear")
    found = [peer.fit(known, labels).predict_proba(new)[:, 1] for labels in train.labels.T]
    return np.column_stack(found) > 0.4
