"""The built-in distances."""

import harness

_TOKENS_READ = "Tokens read from the start of a snippet"
_BLEU_TOKENS = harness.Option(1024, _TOKENS_READ, minimum=1, maximum=8192)


@harness.hookimpl
def harness_distances() -> list[harness.Distance]:
    return [
        harness.Distance(
            "euclidean",
            f"{__name__}.vectors:euclidean",
            description="Straight-line distance between features",
            metric=True,
            coordinates=f"{__name__}.vectors:themselves",
        ),
        harness.Distance(
            "cosine",
            f"{__name__}.vectors:cosine",
            description="1 − cosine similarity of features",
            coordinates=f"{__name__}.vectors:directions",
        ),
        harness.Distance(
            "bleu",
            f"{__name__}.bleu:Bleu",
            description="1 − sentence BLEU-4 of the code, both directions averaged",
            reads="inputs",
            options={"max_tokens": _BLEU_TOKENS},
        ),
        harness.Distance(
            "crystalbleu",
            f"{__name__}.bleu:Bleu",
            description="BLEU without the pool's commonest n-grams",
            reads="inputs",
            options={
                "max_tokens": _BLEU_TOKENS,
                "ignored": harness.Option(500, "The commonest n-grams to leave out", minimum=0),
            },
        ),
        harness.Distance(
            "codebertscore",
            f"{__name__}.codebertscore:prepare",
            description="1 − F1 of greedy matching between an encoder's token vectors",
            reads="inputs",
            cost=f"{__name__}.codebertscore:cost",
            assets=f"{__name__}.codebertscore:assets",
            options={
                "encoder": harness.Option(
                    "auto", "A Hub id or a folder; auto is the language's CodeBERT"
                ),
                "layer": harness.Option(
                    0, "The layer to read; 0 is the reference one, or the last", minimum=0
                ),
                "max_tokens": harness.Option(512, _TOKENS_READ, minimum=8),
            },
        ),
    ]
