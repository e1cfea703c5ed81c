"""Every model and ablation of AlgoLabel on all labels, beside the published figure."""

from harness.contracts import Model
from harness.errors import HarnessError
from harness.experiment import Experiment
from harness.machine import choose_device
from harness.options import Options
from harness.protocol import Protocol, initial_order
from harness.registry import Registry
from harness_plugins.tasks.metrics import f1
from tests.peers import logistic_labels

from .common import load, note, timed

HEADER = ("Input", "Model", "Option", "Micro-F1", "Published", "Hamming loss", "Fit")
FLOOR = "all four labels"
# The model, its options, and the paper's micro-F1 on the official data.
ROWS = {
    "text": [
        *((model, "", "") for model in ("ngram", "svm", "nbsvm", "random-forest", "xgboost")),
        ("cnn", "", ""),
        ("algolabelnet", "", "62"),
        *(("algolabelnet", f"sections={s}", "") for s in ("statement", "input-output", "joined")),
        ("algolabelnet", "unlabelled=false", ""),
        ("frozen", "", ""),
        ("bert", "epochs=1 max_tokens=128", ""),
        ("blend", "", ""),
    ],
    "code": [
        *((model, "", "") for model in ("ngram", "svm", "nbsvm")),
        ("token-lstm", "", "55"),
        ("token-lstm", "anonymise=true", ""),
        ("code2vec", "", "47"),
        *(("code2vec", f"paths={count}", "") for count in (300, 500)),
        ("safe", "", "50"),
        ("safe", "attention=false", ""),
        ("algocode", "", "56"),
        ("frozen", "", ""),
        ("blend", "", ""),
    ],
    "dual": [(model, "", "") for model in ("ngram", "svm", "nbsvm", "algodual", "frozen", "blend")],
}


def cells(scores, published, seconds):
    return [f"{scores['f1']:.1f}", published, f"{scores['hamming_loss']:.3f}", seconds]


def run():
    registry, device = Registry.installed(), choose_device("auto")
    for task, rows in ROWS.items():
        data = load(f"algolabel-{task}")
        for number, (name, option, published) in enumerate(rows):
            model = registry.get(Model, name)
            options = Options([f"{name}.{each}" for each in option.split()], [model])
            experiment = Experiment(registry, data, model, options, Protocol(), device)
            if not number:
                floor = cells(experiment.floors[FLOOR], "", "")
                yield [f"{task} ({data.edition_name})", FLOOR.capitalize(), "", *floor]
                yield ["", "scikit-learn's logistic regression", "", *peer(experiment)]
            try:
                scores, seconds = trained(experiment)
            except HarnessError as error:
                note(f"Skipping {error}")
                continue
            yield ["", f"`{name}`", option and f"`{option}`", *cells(scores, published, seconds)]


def peer(experiment):
    found, test = logistic_labels(experiment.train, experiment.test), experiment.test.labels
    return cells({"f1": f1(found, test), "hamming_loss": (found != test).mean()}, "", "")


def trained(experiment):
    """As `harness train` does. The time leaves out what is prepared once and cached."""
    rows = initial_order(len(experiment.train), 0)
    experiment.fit(experiment.new_learner(0), rows[:8], 0, 0)
    learner = experiment.new_learner(0)
    seconds, _ = timed(lambda: experiment.fit(learner, rows, 0, 0), 1)
    return experiment.score(learner), f"{seconds:.0f} s" if round(seconds) else "< 1 s"
