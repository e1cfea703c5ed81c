"""The built-in models."""

import harness

_FEATURES = {"tokens", "embedding", "output"}
_CLASSIFIER = {"probabilities", "dropout", *_FEATURES}


@harness.hookimpl
def harness_models() -> list[harness.Model]:
    provides = {
        "multiclass": _CLASSIFIER,
        "binary": _CLASSIFIER,
        "multilabel": _CLASSIFIER,
        "generation": {"confidence", *_FEATURES},
    }
    return [
        harness.Model(
            "ngram",
            f"{__name__}.ngram:build",
            description="TF-IDF over code n-grams, with a linear SVM or retrieval",
            kinds=set(provides),
            provides=provides,
            pace=harness.Pace(fit=1e-4, predict=1e-5, outputs=dict.fromkeys(_CLASSIFIER, 1e-5)),
            options={
                "c": harness.Option(
                    3.0, "The SVM's cost of an error; a tenth of it for pairs", minimum=1e-6
                ),
                "neighbours": harness.Option(
                    30, "Labelled summaries that vote on a new one", minimum=1, maximum=1000
                ),
            },
        )
    ]
