"""What a sample costs in the objective, against the exact method on Java250."""

import numpy as np
import torch
from kmedoids import fasterpam

from harness_plugins.acquisitions import idds
from harness_plugins.kernels.blocks import spans
from tests.objectives import coverage, gaps, kernel_width
from tests.pools import output_pool, select, text_pool

from .common import share_of_gain
from .outputs import java250

HEADER = ("Work", "Objective", "Sampled", "Exact", "Share of the exact gain")
PICKS, MEDOID_POINTS, MEDOIDS = 625, 25_000, 250


def run():
    yield herding("maxherding", "embedding", 500)
    yield herding("maxherding", "probabilities", 500)
    yield herding("uherding", "embedding", 6125)
    yield medoids()
    yield in_domain(6125)


def row(work, objective, score, size, sampled, exact):
    share = share_of_gain(score, size, sampled, exact)
    return [work, objective, f"{score(sampled):.4f}", f"{score(exact):.4f}", f"{share:.1%}"]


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
        exact_herding(pool, torch.tensor(weights, dtype=torch.float32)),
    )


def exact_herding(pool, weights):
    """Greedy on all pairs. A pick changes gains only through the points that it covers better."""
    width, everything = float(kernel_width(pool)), np.arange(len(pool))

    def kernel(distances):
        exponents = torch.as_tensor(distances, dtype=torch.float32).square_().div_(-2 * width**2)
        return exponents.clamp_(min=-60).exp_()  # denormal numbers are slow

    def gains_between(points, low, high):
        """For each centre, the part of its offers to `points` that lies between two coverages."""
        total = torch.zeros(len(pool), dtype=torch.float64)
        for some in np.array_split(points, len(points) // 1024 + 1):
            for columns in spans(len(pool), 4096):
                offers = kernel(pool.distances(some, columns))
                offers.clamp_(low[some, None], high[some, None]).sub_(low[some, None])
                total[columns] += weights[some] @ offers
        return total

    covered, picks = kernel(gaps(pool)), []
    gains = gains_between(everything, covered, torch.ones_like(covered))
    for _ in range(PICKS):
        picks.append(int(gains.argmax()))
        offered = kernel(pool.distances(picks[-1:])[0])
        gains -= gains_between(np.flatnonzero(offered > covered), covered, offered)
        covered = covered.maximum(offered)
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
