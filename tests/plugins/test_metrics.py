import json

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from harness import Examples
from harness.testing.samples import inputs_of
from harness_plugins.tasks import floors, metrics


def test_bleu_gives_the_values_of_codexglues_evaluator(real_data):
    folder = real_data / "codesearchnet/bleu-check"
    checks = json.loads((folder / "expected.json").read_text()).values()
    assert len(checks) == 3
    for check in checks:
        predictions, references = (
            [
                line.partition("\t")[2]
                for line in (folder / check[side]).read_text().strip().split("\n")
            ]
            for side in ("predictions", "references")
        )
        assert len(references) == check["pairs"]
        assert metrics.smoothed_bleu(predictions, references) == pytest.approx(
            check["smoothed_bleu4"], abs=1e-9
        )


def test_bleu_by_hand():
    # Tokens: get _ it | get _ it . — every precision is 1, and the penalty is exp(1 − 5/4).
    assert metrics.smoothed_bleu(["Get_it"], ["get _ it."]) == pytest.approx(100 * np.exp(-0.25))
    assert metrics.smoothed_bleu(["", "a"], ["b", "b"]) == 0


def test_chrf_is_the_mean_over_sentences():
    one = sacrebleu.sentence_chrf("Open a file.", ["Close the file."]).score
    assert metrics.chrf(["Open a file.", "Same."], ["Close the file.", "Same."]) == pytest.approx(
        (one + 100) / 2
    )


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=1))
def test_accuracy_and_f1_agree_with_scikit_learn(pairs):
    predictions, labels = np.array(pairs).T
    assert metrics.accuracy(predictions, labels) == pytest.approx(
        100 * accuracy_score(labels, predictions)
    )
    assert metrics.f1(predictions, labels) == pytest.approx(
        100 * f1_score(labels, predictions, zero_division=0)
    )


def test_floors():
    inputs = inputs_of(["def get_host(): ..."] * 4)
    classes = Examples(inputs, np.array([0, 2, 2, 1]), None)
    assert list(floors.commonest(classes, inputs, None)) == [2] * 4
    sentences = np.array(
        ["Open it now.", "Return the x.", "Return the y.", "Return the x."], object
    )
    assert (
        floors.best_sentence(Examples(inputs, sentences, None), inputs, metrics.chrf)[0]
        == "Return the x."
    )
    assert floors.padded_words_of_name(classes, inputs, None)[0] == "get host the ."
