"""The built-in acquisitions."""

import harness


@harness.hookimpl
def harness_acquisitions() -> list[harness.Acquisition]:
    return [
        harness.Acquisition(
            "random",
            f"{__name__}.random:select",
            description="A uniform sample: the baseline",
        ),
        harness.Acquisition(
            "margin",
            f"{__name__}.margin:select",
            description="Smallest gap between the two likeliest classes",
            kinds={"multiclass", "binary"},
            needs={"probabilities"},
        ),
        harness.Acquisition(
            "kcenter",
            f"{__name__}.kcenter:select",
            description="Farthest-first from the labelled set",
            needs={"distance"},
            feature={"generation": "output"},
        ),
        harness.Acquisition(
            "coreset",
            f"{__name__}.coreset:select",
            description="Searches for a smaller covering radius than kcenter's",
            needs={"distance"},
            feature="output",
            options={
                "outliers": harness.Option(
                    0.0, "Share of the pool that may stay uncovered", minimum=0, maximum=0.5
                )
            },
        ),
    ]
