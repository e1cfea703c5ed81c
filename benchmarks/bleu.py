"""BLEU as a distance, against sacrebleu's sentence BLEU on the same tokens."""

import re

import numpy as np
from sacrebleu.metrics import BLEU

import harness
from harness_plugins.distances.bleu import Bleu
from harness_plugins.kernels.threads import THREADS

from .common import load, timed

MAX_TOKENS = 1024
COLUMNS = 6750  # the labelled set at the end of a Java250 run
PEER_PAIRS = 3000


def run():
    for task in ("java250", "csn-ruby"):
        yield compare(task)


def compare(task):
    loaded = load(task)
    snippets = loaded.splits.examples["train"].inputs.snippets
    context = harness.Context(loaded.task.kind, tokenised=loaded.task.tokenised)
    rng = np.random.default_rng(0)
    rows, columns = np.arange(len(snippets)), rng.permutation(len(snippets))[:COLUMNS]

    def ours():
        """From text to distances: tokenising and indexing count."""
        distance = Bleu(snippets, context, MAX_TOKENS)
        for some in np.array_split(rows, len(rows) // 8192 + 1):
            distance(some, columns)
        return distance

    Bleu(snippets[:9], context, MAX_TOKENS)(rows[:9], rows[:9])  # compiles
    seconds, distance = timed(ours)

    # The peer gets its tokens free, and one direction counts as a pair.
    split = str.split if context.tokenised else re.compile(r"\w+|[^\w\s]").findall
    pairs = rng.integers(len(snippets), size=(PEER_PAIRS, 2))
    texts = [[" ".join(split(snippets[at])[:MAX_TOKENS]) for at in pair] for pair in pairs]
    peer = BLEU(tokenize="none", smooth_method="add-k", effective_order=True)
    peer_seconds, scores = timed(lambda: [peer.sentence_score(a, [b]).score for a, b in texts])

    for pair, (a, b), forward in zip(pairs[:100], texts, scores, strict=False):
        expected = 1 - (forward + peer.sentence_score(b, [a]).score) / 200
        assert abs(distance(pair[:1], pair[1:])[0, 0] - expected) < 1e-5

    rate, peer_rate = len(rows) * len(columns) / seconds, PEER_PAIRS / peer_seconds
    ratio = round(rate / peer_rate, -2)  # the peer has one thread
    return [
        f"BLEU distance on {task}, {len(rows):,} × {len(columns):,}",
        f"{rate / 1e6:.0f}M pairs/s",
        f"{peer_rate:,.0f} pairs/s",
        f"{ratio:,.0f}× ({round(ratio / THREADS, -2):,.0f}× a core)",
        "10,000×",
    ]
