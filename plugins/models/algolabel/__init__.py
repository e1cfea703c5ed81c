"""The models of AlgoLabel (Iacob et al., 2020)."""

import harness

SECTIONS = ("statement", "input", "output")
PATHS = 400
LINEAR = harness.Pace(fit=2e-4, predict=1e-5, prepare=2e-3)  # of the SVMs

_KINDS = {"multiclass", "binary", "multilabel"}
_OUTPUTS = {"probabilities", "embedding", "output", "tokens"}
_COST = {"c": harness.Option(3.0, "The cost of an error, as ngram's", minimum=1e-6)}
_UNLABELLED = harness.Option(True, "Pre-train Word2Vec on the unlabelled problems too")
_CODE = {
    "anonymise": harness.Option(False, "Replace the program's own names"),
    "unlabelled": _UNLABELLED,
}
# By part, as `parts` names them: the fields that it reads, and its options.
_PARTS = {
    "text": (
        SECTIONS,
        {
            "sections": harness.Option(
                "all", "What is read", choices=("all", "statement", "input-output", "joined")
            ),
            "unlabelled": _UNLABELLED,
        },
    ),
    "convolved_text": (SECTIONS, {"unlabelled": _UNLABELLED}),
    "tokens": (("code",), _CODE),
    "paths": (
        ("code",),
        {"paths": harness.Option(PATHS, "Paths of a solution", minimum=1, maximum=2000), **_CODE},
    ),
    "functions": (("code",), {"attention": harness.Option(True, "Attend over the functions")}),
}


def _network_options(*parts: str) -> dict[str, harness.Option]:
    return {
        "epochs": harness.Option(10, "Passes over the labelled set in each round", minimum=1),
        "batch_size": harness.Option(32, "Examples a step", minimum=1),
        "learning_rate": harness.Option(2e-3, "The peak, after the warm-up", minimum=0),
        "warm_start": harness.Option(False, "Go on from the last round's weights"),
        **{key: option for part in parts for key, option in _PARTS[part][1].items()},
    }


def _network(name: str, description: str, *parts: str) -> harness.Model:
    fields = {field for part in parts for field in _PARTS[part][0]}
    return harness.Model(
        name,
        f"{__name__}.networks:build",
        description=description,
        kinds=_KINDS,
        inputs=fields,
        requires=fields,
        provides={"dropout", *_OUTPUTS} - ({"tokens"} if parts == ("functions",) else set()),
        tolerance=3.0,
        pace=f"{__name__}.planning:network_pace",
        assets=f"{__name__}.planning:network_assets",
        fixed={"parts": " ".join(parts)},
        options=_network_options(*parts),
    )


def _linear(name: str, description: str, build: str) -> harness.Model:
    return harness.Model(
        name,
        f"{__name__}.{build}",
        description=description,
        kinds=_KINDS,
        provides={"dropout", *_OUTPUTS},
        pace=LINEAR,
        assets=f"{__name__}.planning:classic_assets",
        options=_COST,
    )


def _trees(name: str, description: str, kind: str, depth: int, seconds: float) -> harness.Model:
    return harness.Model(
        name,
        f"{__name__}.classic:{kind.title()}",
        description=description,
        kinds=_KINDS,
        provides=_OUTPUTS,
        tolerance=1.0,
        pace=harness.Pace(fit=seconds, predict=1e-4, outputs={"output": 1e-4}, prepare=2e-3),
        assets=f"{__name__}.planning:{kind}_assets",
        options={
            "trees": harness.Option(200, "How many", minimum=1),
            "depth": harness.Option(depth, "The greatest depth of a tree", minimum=1),
        },
    )


MODELS = [
    _linear("svm", "A linear SVM on TF-IDF of words and word pairs", "classic:svm"),
    _linear("nbsvm", "ngram and svm in one, scaled by what each feature tells", "nbsvm:build"),
    _trees("random-forest", "A random forest on TF-IDF of words", "forest", 150, 3e-3),
    _trees("xgboost", "Boosted trees on TF-IDF of words", "boosted", 20, 2e-2),
    _network("algolabelnet", "One BiLSTM with attention over a problem's three sections", "text"),
    _network("cnn", "Convolutions over a problem's words", "convolved_text"),
    _network("token-lstm", "A BiLSTM with attention over a program's tokens", "tokens"),
    _network("code2vec", "Attention over the paths of a syntax tree", "paths"),
    _network("safe", "A BiLSTM over the vectors of compiled C++ functions", "functions"),
    _network("algocode", "code2vec and safe together", "paths", "functions"),
    _network("algodual", "algolabelnet and algocode together", "text", "paths", "functions"),
    harness.Model(
        "blend",
        f"{__name__}.blend:build",
        description="nbsvm mixed with a network like cnn and code2vec",
        kinds=_KINDS,
        inputs={*SECTIONS, "code"},
        provides={"dropout", *_OUTPUTS},
        tolerance=1.0,
        pace=f"{__name__}.planning:blend_pace",
        assets=f"{__name__}.planning:blend_assets",
        options=_COST | _network_options("convolved_text"),
    ),
]
