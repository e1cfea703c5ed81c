"""The built-in models."""

from dataclasses import replace

import harness

from . import algolabel

_FEATURES = {"tokens", "embedding", "output"}
_CLASSIFIER = {"probabilities", "dropout", *_FEATURES}
_CLASSIFIES = dict.fromkeys(("multiclass", "binary", "multilabel"), _CLASSIFIER)

_CHECKPOINTS = {
    "codebert": "microsoft/codebert-base",
    "graphcodebert": "microsoft/graphcodebert-base",
    "bert": "google-bert/bert-base-uncased",
}
_PRECISION = harness.Option(
    "auto", "auto is mixed where the hardware has it", choices=("auto", "fp32", "bf16", "fp16")
)
_TRUST = harness.Option(False, "Run the code that comes with the checkpoint", runs_code=True)
_FINE_TUNING = {
    "epochs": harness.Option(10, "Passes over the labelled set in each round", minimum=1),
    "batch_size": harness.Option(0, "Examples a step; 0 is 16, or 32 for summaries", minimum=0),
    "learning_rate": harness.Option(5e-5, "The peak, after the warm-up", minimum=0),
    "warm_start": harness.Option(True, "Go on from the last round's weights"),
    "max_tokens": harness.Option(0, "Tokens read; 0 is 512, or 256 for summaries", minimum=0),
    "summary_tokens": harness.Option(128, "Tokens of a summary, with its end", minimum=4),
    "beams": harness.Option(10, "The search's width on the test set", minimum=1, maximum=100),
    "precision": _PRECISION,
}


def _fine_tuned(name: str, description: str, checkpoint: str | None = None) -> harness.Model:
    return harness.Model(
        name,
        f"{__name__}.transformer:build",
        description=description,
        provides=_CLASSIFIES | {"generation": {"confidence", "likelihood", "loss", *_FEATURES}},
        tolerance=3.0,
        pace=f"{__name__}.transformer.pace:fine_tuned",
        assets=f"{__name__}.transformer:assets",
        fixed={"checkpoint": checkpoint} if checkpoint else {},
        suffix=None if checkpoint else "checkpoint",
        options=_FINE_TUNING | ({} if checkpoint else {"trust_remote_code": _TRUST}),
    )


@harness.hookimpl
def harness_models() -> list[harness.Model]:
    return [
        harness.Model(
            "ngram",
            f"{__name__}.ngram:build",
            description="TF-IDF over code n-grams, with a linear SVM or retrieval",
            provides=_CLASSIFIES | {"generation": {"confidence", *_FEATURES}},
            pace=harness.Pace(fit=1e-4, predict=1e-5, outputs=dict.fromkeys(_CLASSIFIER, 1e-5)),
            options={
                "c": harness.Option(
                    3.0,
                    "The SVM's cost of an error; a tenth for pairs or several labels",
                    minimum=1e-6,
                ),
                "neighbours": harness.Option(
                    30, "Labelled summaries that vote on a new one", minimum=1, maximum=1000
                ),
            },
        ),
        harness.Model(
            "frozen",
            f"{__name__}.transformer.frozen:build",
            description="A pretrained encoder run once, with a light head",
            kinds=set(_CLASSIFIES),
            provides=_CLASSIFIES,
            tolerance=1.0,
            pace=f"{__name__}.transformer.pace:frozen",
            assets=f"{__name__}.transformer.frozen:assets",
            options={
                "encoder": harness.Option(
                    "sentence-transformers/all-MiniLM-L6-v2", "A Hub id or a folder"
                ),
                "epochs": replace(_FINE_TUNING["epochs"], default=30),
                "learning_rate": replace(_FINE_TUNING["learning_rate"], default=3e-3),
                "max_tokens": harness.Option(512, "Tokens read", minimum=8),
                "precision": _PRECISION,
                "trust_remote_code": _TRUST,
            },
        ),
        *(_fine_tuned(name, f"{hub}, fine-tuned", hub) for name, hub in _CHECKPOINTS.items()),
        _fine_tuned("hf", "Any Hub id or folder, fine-tuned"),
        *algolabel.MODELS,
    ]
