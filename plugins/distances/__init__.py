"""The built-in distances."""

import harness


@harness.hookimpl
def harness_distances() -> list[harness.Distance]:
    return [
        harness.Distance(
            "euclidean",
            f"{__name__}.vectors:euclidean",
            description="Straight-line distance between features",
            metric=True,
        ),
        harness.Distance(
            "cosine",
            f"{__name__}.vectors:cosine",
            description="1 − cosine similarity of features",
        ),
        harness.Distance(
            "bleu",
            f"{__name__}.bleu:Bleu",
            description="1 − sentence BLEU-4 of the code, both directions averaged",
            reads="inputs",
            options={
                "max_tokens": harness.Option(
                    1024, "Tokens read from the start of a snippet", minimum=1, maximum=8192
                )
            },
        ),
    ]
