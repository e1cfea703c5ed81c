"""The whole BigCloneBench pool with MiniLM, against encoding both sides of each pair."""

import numpy as np
import torch
import transformers

from harness_plugins.kernels.checkpoints import Checkpoint
from harness_plugins.models.neural.cpu import memory_kept
from tests.encoders import MINILM
from tests.learners import build, examples, whole

from .common import note, timed

SAMPLE, BEST_BATCH = 400, 2  # the peer's pairs: in all, and at once


def run():
    folder, train = Checkpoint(MINILM, "").folder, examples("bigclonebench")[0]
    tokenising, learner = timed(lambda: build(f"hf:{folder}", "bigclonebench", epochs=1), 1)
    learner.fit(np.arange(16), train.labels[:16], np.random.default_rng(0))
    seconds, found = timed(lambda: learner.outputs(np.arange(len(train)), ["probabilities"]), 1)

    rows = np.random.default_rng(0).choice(len(train), SAMPLE, replace=False)
    pairs = [
        [" ".join(train.inputs.snippets[s].split()) for s in train.inputs.index[r]] for r in rows
    ]
    order = np.argsort([max(map(len, pair)) for pair in pairs])
    network, tokenizer = whole(learner.network), transformers.AutoTokenizer.from_pretrained(folder)

    @torch.no_grad()
    def peer():
        """In the same precision, and sorted by length."""
        results = []
        for batch in np.split(order, SAMPLE // BEST_BATCH):
            texts = [text for at in batch for text in pairs[at]]
            ids = tokenizer(
                texts, truncation=True, max_length=512, padding=True, return_tensors="pt"
            )
            with torch.autocast("cpu", enabled=learner.hardware.precision == "bf16"):
                vectors = network.encoder.model(**ids).last_hidden_state[:, 0]
            results.append(network.last(network.joiner(vectors.view(len(batch), 2, -1))).softmax(1))
        return torch.cat(results).numpy()

    with memory_kept():
        peer_seconds, expected = timed(peer, 1)
    np.testing.assert_allclose(found["probabilities"][rows[order]], expected, atol=2e-3)
    note(f"clones: {len(train):,} pairs hold {len(train.inputs.snippets):,} functions")
    seconds, peer_seconds = seconds + tokenising, peer_seconds * len(train) / SAMPLE
    yield [
        f"Scoring the clone pool; the peer scaled from {SAMPLE} pairs",
        f"{seconds:.0f} s",
        f"{peer_seconds:,.0f} s",
        f"{peer_seconds / seconds:.0f}×",
        "20×",
    ]
