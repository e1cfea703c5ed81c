import string

import numpy as np
import pytest
import torch
import transformers
from bert_score.utils import get_bert_embedding, get_model, greedy_cos_idf

import harness
from harness import data
from harness.registry import Registry
from harness_plugins.distances import codebertscore
from harness_plugins.kernels.checkpoints import Checkpoint
from tests import encoders
from tests.support import SMALL_FLAGS, command

CONTEXT = harness.Context("multiclass")
SNIPPETS = [
    "def area(r):\n    return 3.14 * r ** 2",
    "int area(int w, int h) { return w * h; }",
    "if (a && !b) { x[i] = -y / ~z; }",
    "name",
    "total += price;\n" * 400,  # past every encoder's limit
    "while (true) { queue.pop(); }\n" * 300,
]
EVAL = ["eval", *SMALL_FLAGS, "--acq", "kcenter", "--seed", "0", "--distance", "codebertscore"]


def distances(snippets, encoder, layer=0, max_tokens=512, context=CONTEXT):
    everything = np.arange(len(snippets))
    return codebertscore.prepare(snippets, context, str(encoder), layer, max_tokens)(
        everything, everything
    )


def is_matched(text):
    return any(c in "+-*/&|~" or c not in string.punctuation + string.whitespace for c in text)


def by_bert_score(snippets, encoder, layer):
    """Its encoding and its matching, on the tokens that CodeBERTScore keeps."""
    model = get_model(str(encoder), layer)
    tokenizer, kept = transformers.AutoTokenizer.from_pretrained(encoder), []
    for text in snippets:
        ids = tokenizer.encode(text.strip(), truncation=True)
        vectors, *_ = get_bert_embedding(
            [text], model, tokenizer, dict.fromkeys(ids, 1), device="cpu"
        )
        words = tokenizer.convert_ids_to_tokens(ids)
        vectors = vectors[:, [at for at in range(1, len(ids) - 1) if is_matched(words[at])]]
        # Padded, as in a batch of several: that is what keeps its matches from going under 0.
        padded = torch.nn.functional.pad(vectors, (0, 0, 0, 2), value=2.0)
        real = (torch.arange(padded.shape[1]) < vectors.shape[1])[None]
        kept.append((padded, real, real.float()))
    return np.array([[1 - greedy_cos_idf(*a, *b)[2].item() for b in kept] for a in kept])


@pytest.mark.parametrize("layer", [3, 6])
def test_it_agrees_with_bert_score(minilm, layer):
    expected = by_bert_score(SNIPPETS, minilm, layer)
    np.testing.assert_allclose(distances(SNIPPETS, minilm, layer), expected, atol=1e-5)


def test_it_agrees_with_bert_score_on_real_code(minilm, real_data):
    loaded = data.load(Registry.installed().entry(harness.Task, "csn-ruby"))
    snippets = loaded.splits.examples["train"].inputs.snippets[:60]
    expected = by_bert_score(snippets, minilm, 6)
    np.testing.assert_allclose(distances(snippets, minilm), expected, atol=1e-5)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize(("architecture", "limit"), [("roberta", 64), ("gpt2", 66), ("t5", 512)])
def test_any_encoder_gives_the_plain_definition(tmp_path, architecture, limit, device):
    folder = encoders.checkpoint(tmp_path, architecture)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model, units = transformers.AutoModel.from_pretrained(folder), []
    for text in SNIPPETS:
        ids = tokenizer(text.strip(), truncation=True, max_length=limit, return_tensors="pt")
        states = (model.encoder if architecture == "t5" else model)(**ids).last_hidden_state
        kept = [is_matched(tokenizer.decode([token])) for token in ids.input_ids[0, 1:-1]]
        units.append(torch.nn.functional.normalize(states[0, 1:-1][kept]).detach().numpy())

    def f1(cosines):
        precision, recall = (cosines.max(axis=axis).clip(0).mean() for axis in (0, 1))
        return 2 * precision * recall / (precision + recall)

    found = distances(SNIPPETS, folder, context=harness.Context("", device=device))
    np.testing.assert_allclose(found, [[1 - f1(a @ b.T) for b in units] for a in units], atol=1e-5)


def test_a_snippet_with_nothing_to_match_is_far_from_all_but_its_copies(tiny_encoder):
    expected = 1 - np.eye(4)[[0, 0, 1, 2, 3]][:, [0, 0, 1, 2, 3]]
    assert np.array_equal(distances(["", " \n", ";", "( )", "x"], tiny_encoder), expected)
    assert not distances(["", ""], tiny_encoder).any()


def test_a_special_tokens_name_in_code_is_text(tiny_encoder):
    encoder = codebertscore.Encoder(Checkpoint(str(tiny_encoder), ""), 1, 512, "cpu")
    ((ids, _),) = encoder.tokenise(["a </s> <pad> b"])
    assert min(ids[1:-1]) > 4


@pytest.mark.parametrize(
    ("language", "encoder", "layer"),
    [("java", "neulab/codebert-java", 7), ("ruby", "microsoft/codebert-base-mlm", 10)],
)
def test_the_default_is_the_languages_reference_encoder(monkeypatch, language, encoder, layer):
    monkeypatch.setattr(Checkpoint, "config", lambda _: transformers.RobertaConfig())
    monkeypatch.setattr(Checkpoint, "digest", lambda _: "")
    found = codebertscore.assets(harness.Context("", language=language), "auto", 0, 512)
    assert (found["encoder"], found["layer"]) == (encoder, str(layer))


def test_a_record_names_the_hub_encoder_and_its_digest(minilm):
    chosen = f"codebertscore.encoder={encoders.MINILM}"
    done = command(
        *EVAL, "--pool-size", 80, "--set", chosen, "--json", HF_HUB_CACHE=minilm.parents[2]
    )
    run = done.json()["runs"][-1]
    assert run["options"] == {"codebertscore.encoder": encoders.MINILM}
    facts = [run["environment"][f"codebertscore.{key}"] for key in ("encoder", "layer", "revision")]
    assert facts == [encoders.MINILM, "6", Checkpoint(str(minilm), "").digest()]
    assert "Loading" not in done.err and "UNEXPECTED" not in done.err


def test_new_weights_under_one_name_give_a_fresh_run(cli, tmp_path):
    runs = []
    for seed in (0, 0, 1):
        folder = encoders.checkpoint(tmp_path / "encoder", seed=seed)
        runs.append(
            cli(*EVAL, "--set", f"codebertscore.encoder={folder}", "--json").json()["runs"][1]
        )
    assert runs[0]["revision"] == runs[1]["revision"] != runs[2]["revision"]
    assert runs[0]["rounds"] != runs[2]["rounds"]


def test_an_encoder_that_cannot_load_is_refused_alone_and_skipped_in_a_grid(tmp_path):
    alone = command(*EVAL)
    assert alone.status == 2 and not (tmp_path / "results").exists()
    assert "'microsoft/codebert-base-mlm'" in alone.err and "codebertscore.encoder=" in alone.err
    grid = command(*EVAL, "--distance", "bleu", "--json")
    assert grid.status == 0 and "Skipping toy: distance 'codebertscore'" in grid.err
    assert [run["distance"] for run in grid.json()["runs"]] == [None, "bleu"]


def test_a_folder_that_is_not_there_is_refused(cli):
    refused = cli(*EVAL, "--set=codebertscore.encoder=./nope")
    assert refused.status == 2 and "neither a folder nor a Hub id" in refused.err


def test_a_layer_that_is_not_there_is_refused(cli, tiny_encoder):
    options = f"--set=codebertscore.encoder={tiny_encoder}", "--set=codebertscore.layer=3"
    refused = cli(*EVAL, *options)
    assert refused.status == 2 and "has 2 layers, not 3" in refused.err


def test_the_estimate_has_the_true_memory(tiny_encoder):
    snippets = [f"value = {number} + item;" * (number % 7) for number in range(1, 3000)]
    snippets = list(dict.fromkeys(snippets))
    cost = codebertscore.cost(snippets, CONTEXT, str(tiny_encoder), 0, 512)
    held = codebertscore.prepare(snippets, CONTEXT, str(tiny_encoder), 0, 512)._vectors.nbytes
    assert cost.memory == pytest.approx(held, rel=0.05)
