"""The peer's side of `seed`: scikit-activeml's margin sampling on scikit-learn's models.

It is given every help that we know of: our damped IDF, our view with variables hidden, row numbers
in place of the dense matrix that scikit-activeml asks for, and one fit a round.
"""

import json
import re
import sys
from itertools import pairwise
from pathlib import Path
from time import perf_counter

import numpy as np
from pyarrow import feather
from scipy.special import softmax
from skactiveml.base import SkactivemlClassifier
from skactiveml.pool import UncertaintySampling
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

TOKEN = re.compile(r"\w+|[^\w\s]")
KEYWORDS = "if|else|for|while|return|break|new|int|long|double|char|boolean|String|true|false"
VARIABLE = re.compile(rf"""(?<![\w."'])(?!(?:{KEYWORDS})\b)[^\W\d]\w*\b(?!\s*\()""")


def bigrams(code):
    tokens = TOKEN.findall(code)
    return {*tokens, *map(" ".join, pairwise(tokens))}


def with_outline(code):
    outline = TOKEN.findall(VARIABLE.sub("V", code))
    return bigrams(code).union(map(" ".join, zip(*(outline[at:] for at in range(4)), strict=False)))


def sgd(epochs, **settings):
    return SGDClassifier(
        max_iter=epochs, tol=None, fit_intercept=False, n_jobs=-1, random_state=0, **settings
    )


PASSIVE_AGGRESSIVE = {"learning_rate": "pa1", "eta0": 1.0, "penalty": None}
SVM = LinearSVC(C=3, tol=1, fit_intercept=False, random_state=0)
CONTENDERS = {
    "bigrams, passive-aggressive 10": (bigrams, sgd(10, **PASSIVE_AGGRESSIVE)),
    "bigrams, LinearSVC": (bigrams, SVM),
    "outline, passive-aggressive 3": (with_outline, sgd(3, **PASSIVE_AGGRESSIVE)),
    "outline, passive-aggressive 4": (with_outline, sgd(4, **PASSIVE_AGGRESSIVE)),
    "outline, passive-aggressive 5": (with_outline, sgd(5, **PASSIVE_AGGRESSIVE)),
    "outline, modified Huber 5": (with_outline, sgd(5, loss="modified_huber")),
}


class Fitted(SkactivemlClassifier):
    """Presents a fitted linear model to scikit-activeml, which passes it row numbers."""

    def __init__(self, model, features):
        super().__init__(missing_label=-1)
        self.model, self.features = model, features

    def fit(self, X, y, sample_weight=None):
        raise NotImplementedError("it is fitted already")

    def predict_proba(self, X):
        return softmax(
            10 * self.model.decision_function(self.features[X[:, 0].astype(int)]), axis=1
        )


def main(folder, name):
    analyzer, model = CONTENDERS[name]
    train, test = (feather.read_table(folder / f"{split}.arrow") for split in ("train", "test"))
    start = perf_counter()
    vectorizer = TfidfVectorizer(analyzer=analyzer, min_df=20, norm=None, dtype=np.float32)
    pool = vectorizer.fit_transform(train["code"].to_pylist())
    held_out = vectorizer.transform(test["code"].to_pylist())
    for matrix in (pool, held_out):
        np.sqrt(matrix.data, out=matrix.data)
        normalize(matrix, copy=False)
    features_seconds = perf_counter() - start

    truth, known = train["label"].to_numpy(), np.full(len(train), -1)
    picked = json.loads((folder / "initial.json").read_text())
    rows, strategy = (
        np.arange(len(train))[:, None],
        UncertaintySampling("margin_sampling", missing_label=-1, random_state=0),
    )
    for round_ in range(11):
        known[picked] = truth[picked]
        fitted = clone(model).fit(pool[known >= 0], known[known >= 0])
        accuracy = 100 * fitted.score(held_out, test["label"].to_numpy())
        if round_ < 10:
            picked = strategy.query(
                rows, known, Fitted(fitted, pool), fit_clf=False, batch_size=625
            )
    print(json.dumps({"accuracy": accuracy, "features": features_seconds}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
