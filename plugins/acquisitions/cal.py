"""Contrastive active learning (Margatina et al., 2021)."""

import numpy as np
import torch
from torch.nn import functional

import harness

from ..kernels.blocks import spans
from ..kernels.neighbours import largest_products
from ..kernels.ranking import highest
from ..kernels.tensors import on_device, to_numpy

_LEAST_PROBABILITY = 1e-7  # keeps the divergence finite
_ROWS_AT_ONCE = 4096


def select(pool: harness.Pool, n: int, neighbours: int) -> np.ndarray:
    """The examples whose prediction differs most from those of their labelled neighbours."""
    return highest(divergences(pool, neighbours), n) if len(pool.labelled) else np.arange(n)


def divergences(pool: harness.Pool, neighbours: int) -> np.ndarray:
    """Each candidate's mean KL(neighbour ‖ candidate)."""
    # A candidate's own length does not change which unit vectors are nearest to its direction.
    embeddings = on_device(pool.features("embedding"), pool.device)
    known = functional.normalize(on_device(pool.labelled.features("embedding"), pool.device))
    _, nearest = largest_products(embeddings, known, min(neighbours, len(known)))

    # KL(p ‖ q) = Σ p log p − Σ p log q, so the neighbours' mean p is all that q meets.
    p = _distributions(pool.labelled.probabilities(), pool)
    scores = (p * p.log()).sum(dim=1)[nearest].mean(dim=1)
    for some in spans(len(pool), _ROWS_AT_ONCE):
        q = _distributions(pool.probabilities()[some], pool)
        scores[some] -= torch.linalg.vecdot(functional.embedding_bag(nearest[some], p), q.log_())
    return to_numpy(scores) / (p.shape[1] // 2 if pool.kind == "multilabel" else 1)


def _distributions(probabilities: np.ndarray, pool: harness.Pool) -> torch.Tensor:
    p = on_device(probabilities, pool.device)
    if pool.kind == "multilabel":
        p = torch.cat([p, 1 - p], dim=1)
    return p.clamp(min=_LEAST_PROBABILITY)
