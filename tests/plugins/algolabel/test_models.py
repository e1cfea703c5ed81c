from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch import nn

import harness
from harness import data
from harness.contracts import resolve
from harness.options import Options
from harness.protocol import Protocol
from harness.registry import Registry
from harness_plugins.models.algolabel import encoders, needs, parts, prose, quads
from harness_plugins.models.ngram.panels import times
from harness_plugins.tasks.metrics import f1
from tests import elsewhere
from tests.learners import weights
from tests.peers import logistic_labels
from tests.support import evaluate

from . import problems

NETWORKS = {
    **dict.fromkeys(["algolabelnet", "cnn"], "text"),
    **dict.fromkeys(["token-lstm", "code2vec", "safe", "algocode"], "code"),
    "algodual": "dual",
}
NEURAL = NETWORKS | {"blend": "dual"}
MODELS = NEURAL | {"svm": "dual", "nbsvm": "dual", "random-forest": "text", "xgboost": "code"}
SPLITS = "train", "test"
SHORT = Protocol(init=20, budget="5", rounds=2)


def splits_of(name):
    return data.load(Registry.installed().entry(harness.Task, f"algolabel-{MODELS[name]}")).splits


def built(name, device="cpu", **options):
    model, splits = Registry.installed().get(harness.Model, name), splits_of(name)
    context = harness.Context("multilabel", 4, device=device, language="cpp", threshold=0.4)
    context = replace(context, unlabelled=splits.unlabelled)
    options = Options([], [model]).of(model) | options
    return resolve(model.build)(splits.examples["train"].inputs, context, **options)


def fit(learner, name, count=None):
    labels = splits_of(name).examples["train"].labels[:count]
    learner.fit(np.arange(len(labels)), labels, np.random.default_rng(0))
    return learner


def probabilities(learner, rows):
    return learner.outputs(np.array(rows), ["probabilities"])["probabilities"]


@pytest.mark.parametrize("name", MODELS)
def test_each_model_learns(official, name):
    options = {"epochs": 20, "batch_size": 8, "learning_rate": 5e-3} if name in NEURAL else {}
    learner, (train, test) = built(name, **options), map(splits_of(name).examples.get, SPLITS)
    predicted = fit(learner, name).predict(test.inputs)
    assert f1(predicted, test.labels) > 85 > f1(np.ones_like(test.labels), test.labels) + 15
    # One rule for all, or their scores would not compare.
    barely = fit(built(name, **({"epochs": 1} if options else {})), name, 6)
    above = probabilities(barely, range(len(train))) > 0.4
    np.testing.assert_equal(barely.predict(train.inputs), above)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_behaves(official, tmp_path, name, device):
    learner, loaded = (built(name, device, epochs=1, warm_start=True) for _ in range(2))
    fit(learner, name, 40)
    learner.save(tmp_path)
    loaded.load(tmp_path)
    alone = np.concatenate([probabilities(loaded, [row]) for row in range(30)])
    np.testing.assert_allclose(
        alone, probabilities(learner, range(30)), atol=1e-5 if device == "cpu" else 1e-3
    )
    rng = np.random.default_rng(0)
    first, second = (learner.dropout(np.arange(30), rng) for _ in range(2))
    assert (first != second).any(axis=1).all()
    assert np.array_equal(weights(fit(learner, name, 50)), weights(fit(loaded, name, 50)))


@pytest.mark.parametrize("name", ["nbsvm", "blend"])
def test_a_loaded_model_is_the_saved_one(official, tmp_path, name):
    learner, loaded = fit(built(name), name, 40), built(name)
    learner.save(tmp_path)
    loaded.load(tmp_path)
    np.testing.assert_equal(probabilities(loaded, range(70)), probabilities(learner, range(70)))


def test_nbsvm_is_a_linear_svm_on_scaled_features(official):
    from sklearn.svm import LinearSVC

    learner, labels = fit(built("nbsvm"), "nbsvm"), splits_of("nbsvm").examples["train"].labels
    scaled = learner.features.train.toarray() * learner._fitted["scales"]
    ours = times(learner.features.train, learner._weights)
    peer = LinearSVC(C=0.3, fit_intercept=False)
    theirs = np.column_stack([peer.fit(scaled, y).decision_function(scaled) for y in labels.T])
    np.testing.assert_allclose(ours * theirs.std() / ours.std(), theirs, atol=0.03)


def test_nbsvm_scales_a_feature_by_what_it_tells_of_the_labels(official):
    labels = np.eye(4, dtype=int)[np.arange(40) % 4]
    telling, everywhere, unseen = labels[:, 0], np.ones(40), np.zeros(40)
    features = csr_array(np.column_stack([telling, everywhere, unseen]).astype(np.float32))
    scales = built("nbsvm")._scales(features, labels, np.arange(40))
    assert scales[0] > 2 * scales[1] and scales[1] == pytest.approx(scales[2], rel=0.2)
    assert np.square(features.toarray() * scales).sum(axis=1).mean() == pytest.approx(1)


def test_blend_is_the_weighted_mean_of_its_two_models(official):
    blend = fit(built("blend", epochs=1), "blend")
    linear, network = (probabilities(each, range(30)) for each in blend._both)
    np.testing.assert_equal(linear, probabilities(fit(built("nbsvm"), "nbsvm"), range(30)))
    np.testing.assert_allclose(
        probabilities(blend, range(30)), 0.65 * linear + 0.35 * network, 1e-5
    )


def test_code2vec_trains_on_a_solutions_own_contexts_and_predicts_from_them_all():
    encoder = encoders.Paths(nn.Embedding(1, 100), 300)
    items, lengths = torch.zeros(300, 3, dtype=torch.long), torch.tensor([1, 99, 200])
    items[:, 1], read = torch.arange(300), []
    encoder.paths.register_forward_pre_hook(lambda _, ids: read.append(ids[0]))
    for training in (True, False):
        encoder.train(training)(items, lengths)
    owners = torch.bucketize(read[0].contiguous(), lengths.cumsum(0), right=True).view(3, -1)
    assert (torch.arange(3) == owners.T).all() and 30 < len(read[0].unique()) < 100
    assert read[1].tolist() == list(range(300))


@pytest.mark.parametrize("name", ["cnn", "algodual"])
def test_no_tensor_is_left_on_the_wrong_device(official, pretend_gpu, name):
    here, there = fit(built(name, epochs=1), name, 8), built(name, elsewhere.DEVICE, epochs=1)
    expected, there._new_network = probabilities(here, range(9)), lambda: here.network
    with elsewhere.pretending():
        there._start_afresh()
        np.testing.assert_allclose(probabilities(there, range(9)), expected, atol=1e-5)
        fit(there, name, 4)


@pytest.mark.parametrize("attention", [True, False])
@pytest.mark.parametrize("cell", [nn.LSTM, nn.GRU])
@pytest.mark.parametrize(("hidden", "width"), [(7, 64), (100, 64), (100, 16)])
def test_the_recurrent_encoder_is_torchs_two_way_one(monkeypatch, cell, attention, hidden, width):
    monkeypatch.setattr(quads, "_WIDTH", width)
    monkeypatch.setattr(encoders, "_PADDING", 8)
    torch.manual_seed(0)
    ours = encoders.Recurrent(nn.Identity(), 5, attention, cell, hidden).eval()
    theirs = cell(5, hidden, bidirectional=True)
    behind = {f"{name}_reverse": weight for name, weight in ours.backwards.state_dict().items()}
    theirs.load_state_dict(ours.forwards.state_dict() | behind)
    lengths = torch.tensor([9, 1, 30, 4, 9, 2])
    items = torch.randn(int(lengths.sum()), 5, requires_grad=True)

    def plain(sequence):
        states = theirs(sequence)[0]
        if attention:
            return ours.attention.score(states).softmax(dim=0).T[0] @ states
        return torch.cat([states[-1, :hidden], states[0, hidden:]])

    found, expected = ours(items, lengths), torch.stack([*map(plain, items.split([*lengths]))])
    torch.testing.assert_close(found, expected)
    direction = torch.randn_like(found)
    if cell is nn.LSTM:
        pairs = (
            (found, [*ours.forwards.parameters(), *ours.backwards.parameters()]),
            (expected, [*theirs.parameters()]),
        )
        torch.testing.assert_close(
            *(torch.autograd.grad(y, w, direction, retain_graph=True) for y, w in pairs)
        )
        found = ours(items, lengths)
    torch.testing.assert_close(
        *(torch.autograd.grad(y, items, direction) for y in (found, expected))
    )


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"safe", "cnn"}))
def test_no_held_out_text_reaches_a_vocabulary_or_an_embedding(with_data, tmp_path, name):
    """What a run tells of its pool is the same to the bit, whatever the held-out problems say."""

    def seen(records):
        with_data(records)
        outputs = []

        def look(pool, n):
            outputs.extend(pool.features(feature) for feature in ("tokens", "embedding", "output"))
            return np.arange(n)

        options = [f"{name}.epochs=1"] if name in NEURAL else []
        details = {"models": [name], "protocol": SHORT, "assignments": options}
        evaluate(tmp_path, look, tasks=[f"algolabel-{MODELS[name]}"], **details)
        return outputs

    before = seen(records := problems.official())
    examples = splits_of(name).examples
    held_out = {*examples["test"].inputs.snippets, *examples["validation"].inputs.snippets}
    changed = 0
    for problem in records[:120]:
        if held_out & {problem["statement"], problem["solutions"][0]["code"]}:
            changed += 1
            problem["output"] += " zebra" * 9
            for each in problem["solutions"]:
                each["code"] += "int zebra, zebra, zebra;" * 3
    assert changed > 20 and len(before) == 6
    np.testing.assert_equal(seen(records), before)


ABLATIONS = [
    *(("algolabelnet", "sections", value) for value in ("statement", "input-output", "joined")),
    ("algolabelnet", "unlabelled", False),
    ("token-lstm", "anonymise", True),
    ("safe", "attention", False),
    ("code2vec", "paths", 30),
]


@pytest.mark.parametrize(("name", "option", "value"), ABLATIONS)
def test_an_ablation_changes_the_model(official, name, option, value):
    plain, ablated = (fit(built(name, epochs=1, **own), name, 20) for own in ({}, {option: value}))
    assert not np.allclose(probabilities(plain, range(9)), probabilities(ablated, range(9)))


def test_each_choice_of_sections_reads_those(official):
    inputs, context = splits_of("cnn").examples["train"].inputs, harness.Context("multilabel")
    counts = np.array([[len(prose.words(text)) for text in inputs[f]] for f in inputs.fields]).T
    expected = {"all": counts, "statement": counts[:, 0], "input-output": counts[:, 1:]}
    for sections, lengths in (expected | {"joined": counts.sum(axis=1)}).items():
        read = parts.text(inputs, context, sections, unlabelled=False).read(inputs)
        assert read.lengths.tolist() == lengths.ravel().tolist()


@pytest.mark.parametrize("name", ["algodual", "blend", "xgboost"])
def test_every_acquisition_that_a_model_can_serve_runs(official, tmp_path, name):
    option = f"{name}.epochs=1" if name in NEURAL else f"{name}.trees=5"
    details = {"models": [name], "protocol": SHORT, "assignments": [option]}
    runs = evaluate(tmp_path, "all", tasks=["algolabel-dual"], **details)
    assert [run.error for run in runs] == [None] * len(runs)
    served = {run.acquisition for run in runs}
    assert {"margin", "badge", "coreset"} <= served and ("bald" in served) == (name in NEURAL)


@pytest.mark.parametrize("task", ["text", "code", "dual"])
def test_the_other_models_run_on_all_three_tasks(official, tmp_path, tiny_encoder, task):
    runs = evaluate(
        tmp_path,
        "margin",
        tasks=[f"algolabel-{task}"],
        models=["ngram", "frozen", f"hf:{tiny_encoder}"],
        assignments=[f"frozen.encoder={tiny_encoder}", "frozen.epochs=1", "hf.epochs=1"],
        protocol=SHORT,
    )
    assert [run.status for run in runs] == ["finished"] * 6


@pytest.mark.parametrize(
    ("name", "task"),
    [
        *((name, "toy") for name in ("token-lstm", "random-forest", "xgboost", "nbsvm", "blend")),
        *((name, "toy-pairs") for name in ("svm", "nbsvm")),
    ],
)
def test_a_model_runs_on_another_task_that_it_can_read(tmp_path, name, task):
    protocol = Protocol(init=1, budget="60", rounds=1)
    runs = evaluate(tmp_path, "margin", tasks=[task], models=[name], protocol=protocol)
    assert [run.error for run in runs] == [None, None]


@pytest.mark.parametrize(
    ("name", "task", "said"),
    [
        ("algodual", "algolabel-text", "needs the input 'code'"),
        ("algolabelnet", "algolabel-dual", "cannot read the input 'code'"),
        ("code2vec", "toy", "parses cpp, java, python, and the task's language is not stated"),
        ("safe", "toy", "compiles cpp"),
    ],
)
def test_a_task_that_a_model_cannot_read_is_refused(official, cli, name, task, said):
    refused = cli("train", "--task", task, "--model", name)
    assert refused.status == 2 and said in refused.err


def test_a_missing_library_is_named_with_its_install_command(official, cli, monkeypatch):
    monkeypatch.setattr(needs, "find_spec", lambda module: module != "gensim")
    refused = cli("eval", "--task=algolabel-text", "--model=cnn", "--acq=margin", "--init=20")
    assert refused.status == 2 and "needs gensim" in refused.err and "[algolabel]" in refused.err


@pytest.mark.parametrize("task", ["text", "code", "dual"])
def test_ngram_is_not_behind_tf_idf_with_logistic_regression(real_data, cli, task):
    splits = data.load(Registry.installed().entry(harness.Task, f"algolabel-{task}")).splits
    train, held_out = (splits.examples[split] for split in ("train", "validation"))
    ours = cli("train", f"--task=algolabel-{task}", "--model=ngram", "--on=validation", "--json")
    assert ours.json()["metrics"]["f1"] > f1(logistic_labels(train, held_out), held_out.labels)
