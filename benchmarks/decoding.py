"""Beam-10 summaries of Ruby functions by briefly fine-tuned models, against `generate`."""

from functools import partial

import numpy as np
import torch
import transformers

from harness_plugins.kernels.checkpoints import Checkpoint
from harness_plugins.models.neural.cpu import memory_kept
from harness_plugins.models.neural.hardware import Hardware, choose_precision
from harness_plugins.tasks.metrics import smoothed_bleu
from tests.encoders import MINILM
from tests.learners import examples, fitted

from .common import note, timed

LABELS, SUMMARIES, ONE_IN = 256, 64, 8  # the slow peer decodes one in eight
BATCHES = (4, 16)


def run():
    yield from compare("t5-small", "google-t5/t5-small", epochs=1)
    yield from compare("MiniLM with the new decoder", MINILM, epochs=3)


def compare(name, checkpoint, epochs):
    folder = Checkpoint(checkpoint, "").folder
    settings = {"precision": "auto", "learning_rate": 3e-4, "summary_tokens": 128, "batch_size": 16}
    learner = fitted(folder, "csn-ruby", LABELS, epochs=epochs, **settings)
    test = examples("csn-ruby")[1].take(np.arange(SUMMARIES))
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    texts = np.array([" ".join(text.split()) for text in test.inputs["code"]], object)
    order = np.argsort([len(text) for text in texts])

    def peer(precision, rows, batch, cache, hasty=True):
        """Hasty, it stops once ten sequences have ended, and now and then misses the best."""
        summaries = np.empty(SUMMARIES, object)
        search = {"num_beams": 10, "length_penalty": 0.0, "early_stopping": hasty}
        search |= {"decoder_start_token_id": learner.search.start}
        search |= dict.fromkeys(["eos_token_id", "pad_token_id"], learner.search.end)
        for some in np.split(rows, len(rows) // batch):
            source = tokenizer(
                list(texts[some]),
                truncation=True,
                max_length=256,
                padding=True,
                return_tensors="pt",
            )
            with torch.autocast("cpu", enabled=precision == "bf16"), memory_kept():
                ids = learner.network.model.generate(
                    source.input_ids,
                    attention_mask=source.attention_mask,
                    **search,
                    max_new_tokens=128,
                    use_cache=cache,
                )
            plain = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
            summaries[some] = [text.strip() for text in tokenizer.batch_decode(ids, **plain)]
        return summaries

    ours = {}
    for precision in dict.fromkeys([choose_precision("auto", "cpu"), "fp32"]):
        vars(learner.hardware).update(vars(Hardware("cpu", precision)))
        ours[precision], found = timed(lambda: learner.predict(test.inputs), 1)
        tried = [timed(partial(peer, precision, order, batch, True), 1) for batch in BATCHES]
        peer_seconds, expected = min(tried, key=lambda result: result[0])
        scores = [smoothed_bleu(summaries, test.labels) for summaries in (found, expected)]
        same = np.mean(expected == found)
        note(f"{precision}: {same:.0%} the same; BLEU {scores[0]:.2f}, the peer's {scores[1]:.2f}")
        assert abs(scores[0] - scores[1]) < 1
        for at in np.flatnonzero(expected != found) if precision == "fp32" else ():
            assert peer(precision, np.array([at]), 1, True, hasty=False)[at] == found[at]
        yield row(f"{name} in {precision}; batched `generate`", ours[precision], peer_seconds, "1×")
    peer_seconds, _ = timed(partial(peer, "fp32", order[ONE_IN // 2 :: ONE_IN], 1, False), 1)
    for precision, seconds in ours.items():
        against = f"{name} in {precision}; one at a time, scaled from {SUMMARIES // ONE_IN}"
        yield row(against, seconds, peer_seconds * ONE_IN, "10×")


def row(how, seconds, peer_seconds, target):
    times = f"{seconds:.1f} s", f"{peer_seconds:.0f} s", f"{peer_seconds / seconds:.1f}×"
    return [f"Beam 10, {how}", *times, target]
