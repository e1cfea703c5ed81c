"""CodeBERTScore between two sets of Ruby functions, against bert-score with the same encoder."""

import bert_score
import numpy as np

import harness
from harness_plugins.distances import codebertscore
from tests.encoders import MINILM

from .common import load, note, timed

SIDE, LAYER, MAX_TOKENS = 500, 6, 512
BEST_BATCH = 4  # the peer's quickest on sorted pairs


def run():
    snippets = load("csn-ruby").splits.examples["train"].inputs.snippets[: 2 * SIDE]
    rows, columns = np.split(np.arange(2 * SIDE), 2)
    pairs = np.array([(row, column) for row in rows for column in columns])
    lengths = np.array([len(text) for text in snippets])[pairs]

    def ours():
        """From text to distances: loading the encoder counts, as it does for the peer."""
        context = harness.Context("generation")
        return codebertscore.prepare(snippets, context, MINILM, LAYER, MAX_TOKENS)(rows, columns)

    def peer(order, **settings):
        candidates, references = ([snippets[at] for at in side] for side in pairs[order].T)
        _, _, f1 = bert_score.score(
            candidates, references, MINILM, num_layers=LAYER, device="cpu", **settings
        )
        return 1 - f1.numpy()[np.argsort(order)]

    seconds, distances = timed(ours)
    for how, work, target in [
        ("as it comes", lambda: peer(np.arange(len(pairs))), "10×"),
        ("tuned", lambda: peer(np.lexsort(lengths.T), batch_size=BEST_BATCH), ""),
    ]:
        peer_seconds, expected = timed(work)
        # The peer matches punctuation too. The tests compare values on the same tokens.
        correlation = np.corrcoef(distances.ravel(), expected)[0, 1]
        note(f"codebertscore: correlation {correlation:.2f} with the peer's values")
        assert correlation > 0.8
        yield [
            f"`codebertscore`, {SIDE} × {SIDE}, bert-score {how}",
            f"{seconds:.1f} s",
            f"{peer_seconds:.0f} s",
            f"{peer_seconds / seconds:.1f}×",
            target,
        ]
