"""What a sample costs in the objective, against the exact method on Java250."""

import numpy as np
from kmedoids import fasterpam

from harness_plugins.acquisitions import idds
from tests.objectives import coverage, gaps, kernel_width
from tests.pools import output_pool, select, text_pool

from .outputs import java250

HEADER = ("Work", "Objective", "Random picks", "Sampled", "Exact", "Sampled ÷ exact")
PICKS, MEDOID_POINTS, MEDOIDS = 625, 25_000, 250


def run():
    yield herding("maxherding", "embedding", 500)
    yield herding("maxherding", "probabilities", 500)
    yield herding("uherding", "embedding", 6125)
    yield medoids()
    yield in_domain(6125)


def row(work, objective, score, size, sampled, exact):
    random = np.random.default_rng(0).choice(size, len(exact), replace=False)
    values = [score(picks) for picks in (random, sampled, exact)]
    return [work, objective, *(f"{value:.4f}" for value in values), f"{values[1] / values[2]:.3f}"]


def pool_of(feature, labelled):
    outputs, _ = java250(labelled)
    return output_pool(outputs | {"embedding": outputs[feature]}, labelled)


def herding(name, feature, labelled):
    pool = pool_of(feature, labelled)
    weights = np.ones(len(pool))
    if name == "uherding":
        weights -= np.diff(np.sort(pool.probabilities()))[:, -1]
    return row(
        f"`{name}`, {feature}, {labelled:,} labelled",
        "coverage",
        lambda picks: coverage(pool, picks, weights / weights.mean()),
        len(pool),
        select(name, pool, PICKS),
        exact_herding(pool, weights.astype(np.float32)),
    )


def exact_herding(pool, weights):
    """Greedy on all pairs. A gain never rises, so only the leading ones are measured again."""
    width = np.float32(kernel_width(pool))

    def kernel(distances):
        return np.exp(np.square(distances / width, dtype=np.float32) / -2)

    covered, bounds, picks = kernel(gaps(pool)), np.full(len(pool), np.inf), []
    fresh, batch = np.zeros(len(pool), bool), 16
    while len(picks) < PICKS:
        if fresh[best := bounds.argmax()]:
            picks.append(best)
            covered, batch = np.maximum(covered, kernel(pool.distances([best])[0])), 16
            fresh[:] = False
        else:
            rows = np.argsort(np.where(fresh, np.inf, -bounds), kind="stable")[:batch]
            bounds[rows] = np.maximum(kernel(pool.distances(rows)) - covered, 0) @ weights
            fresh[rows], batch = True, min(2 * batch, 512)
    return np.array(picks)


def medoids():
    pool = text_pool(java250(500)[1][:MEDOID_POINTS], [])
    table = np.concatenate([block for _, block in pool.distance_blocks()])
    return row(
        f"`kmeans` under BLEU, {MEDOIDS} of {MEDOID_POINTS:,}",
        "mean distance",
        lambda picks: table[picks].min(axis=0).mean(),
        len(pool),
        select("kmeans", pool, MEDOIDS),
        fasterpam(table, MEDOIDS, random_state=0).medoids,
    )


def in_domain(labelled):
    pool = pool_of("embedding", labelled)
    costs = -idds.scores(pool, np.arange(len(pool)), len(pool))
    return row(
        f"`idds`, embedding, {labelled:,} labelled",
        "negated score",
        lambda picks: costs[picks].mean(),
        len(pool),
        select("idds", pool, PICKS),
        np.argsort(costs)[:PICKS],
    )
