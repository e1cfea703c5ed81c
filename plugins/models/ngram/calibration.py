"""From an SVM's scores to probabilities: a few numbers that give the least log loss."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logsumexp

_FACTORS = (0.5, 50)


def for_classes(scores: np.ndarray, labels: np.ndarray) -> float:
    """The factor on the scores, before a softmax."""
    if not len(labels):
        return 1.0
    doubt = _doubt(labels)
    target = (1 - doubt) * scores[np.arange(len(labels)), labels].mean() + doubt * scores.mean()

    def loss(factor: float) -> float:
        return float(logsumexp(np.float32(factor) * scores, axis=1).mean() - factor * target)

    return float(minimize_scalar(loss, bounds=_FACTORS, options={"xatol": 0.02}).x)


def for_labels(scores: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The factor on the scores, and the `shift` that `sigmoid` takes with them."""
    if not len(labels):
        return 1.0, np.zeros(2, np.float32)
    highest = np.broadcast_to(scores.max(axis=1, keepdims=True), scores.shape)
    terms = np.column_stack([scores.ravel(), highest.ravel(), np.ones(scores.size)])
    doubt = _doubt(labels)
    targets = (1 - doubt) * labels.ravel() + doubt / 2
    prior = np.array([0, 1, 1])  # a few examples move the shift little

    def loss(factors: np.ndarray) -> tuple[float, np.ndarray]:
        logits = terms @ factors
        value = np.logaddexp(0, logits).sum() - targets @ logits + prior @ factors**2 / 2
        return value, (expit(logits) - targets) @ terms + prior * factors

    bounds = [_FACTORS, (None, None), (None, None)]
    factor, on_highest, bias = minimize(loss, [1, 0, 0], jac=True, bounds=bounds).x
    return float(factor), np.array([on_highest / factor, bias], np.float32)


def sigmoid(scores: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Labels compete: where no score is high, the best ones are likelier than they look."""
    return expit(scores + shift[0] * scores.max(axis=1, keepdims=True) + shift[1])


def _doubt(labels: np.ndarray) -> float:
    """Platt's smoothing keeps the factor finite where every example is right."""
    return 1 / (labels.size + 2)
