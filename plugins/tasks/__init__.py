"""The built-in tasks."""

import platform
from collections.abc import Sequence

import harness

from . import algolabel

_ACCURACY = harness.Metric("accuracy", f"{__name__}.metrics:accuracy")
_F1 = harness.Metric("f1", f"{__name__}.metrics:f1")
_BLEU = harness.Metric("bleu", f"{__name__}.metrics:smoothed_bleu")
_CHRF = harness.Metric("chrf", f"{__name__}.metrics:chrf")

_COMMONEST = harness.Floor("commonest class", f"{__name__}.floors:commonest")
_ALL_CLONES = harness.Floor("all clones", f"{__name__}.floors:all_positive")
_SUMMARY_FLOORS = (
    harness.Floor("best constant sentence", f"{__name__}.floors:best_sentence"),
    harness.Floor("the name's words", f"{__name__}.floors:words_of_name"),
    harness.Floor("the name's words + 'the .'", f"{__name__}.floors:padded_words_of_name"),
)

_JAVA250_URL = (
    "https://codait-cos-dax.s3.us.cloud-object-storage.appdomain.cloud"
    "/dax-project-codenet/1.0.0/Project_CodeNet_Java250.tar.gz"
)
_CLONES_URL = (
    "https://raw.githubusercontent.com/soarsmu/attack-pretrain-models-of-code"
    "/d42169557a3641628931c6eb00af6f4bd66b380a/CodeXGLUE/Clone-detection-BigCloneBench/dataset"
)
_CLONES_FILES = ("data.jsonl", "train_sampled.txt", "valid_sampled.txt", "test_sampled.txt")


def _sizes(train: int, validation: int, test: int) -> dict[str, int]:
    return {"train": train, "validation": validation, "test": test}


JAVA250 = harness.Task(
    "java250",
    f"{__name__}.java250:load",
    description="Which of 250 problems a Java program solves",
    kind="multiclass",
    language="java",
    metrics=[_ACCURACY],
    floors=[_COMMONEST],
    folder="java250",
    files=f"{__name__}.layouts:java250",
    editions=[
        harness.Edition(
            "official",
            sizes={"train": 62_500, "test": 12_500},
            signatures={"train": "85624b4d086f10c3", "test": "e5718871899b390a"},
            urls=[_JAVA250_URL],
            download_bytes=50_000_000,
        )
    ],
    paper_model="codebert",
    source="Project CodeNet Java250, by IBM Research",
    licence="CDLA-Permissive-2.0",
    citation="Puri et al., CodeNet, 2021, arXiv:2105.12655",
)

BIGCLONEBENCH = harness.Task(
    "bigclonebench",
    f"{__name__}.bigclonebench:load",
    description="Whether two Java functions are clones",
    kind="binary",
    language="java",
    inputs=("first", "second"),
    paired=True,
    metrics=[_F1],
    floors=[_ALL_CLONES],
    folder="bigclonebench",
    files=f"{__name__}.layouts:bigclonebench",
    editions=[
        harness.Edition(
            "official",
            sizes=_sizes(90_102, 4_000, 4_000),
            signatures={
                "train": "caf5e6dfb9723347",
                "validation": "87de905084095e69",
                "test": "9198a968640ccfba",
            },
            urls=[f"{_CLONES_URL}/{name}" for name in _CLONES_FILES],
            download_bytes=50_000_000,
        )
    ],
    paper_model="codebert",
    source="BigCloneBench, by Svajlenko et al., as split by CodeXGLUE and sampled by Yang et al.",
    licence="CC BY-NC-ND (non-commercial)",
    citation="Svajlenko et al., ICSME 2014; Yang et al., ICSE 2022",
)


def _codesearchnet(language: str, *editions: harness.Edition) -> harness.Task:
    return harness.Task(
        f"csn-{language.lower()}",
        f"{__name__}.codesearchnet:load",
        description=f"Summarize a {language} function",
        kind="generation",
        tokenised=True,
        language=language.lower(),
        metrics=[_BLEU, _CHRF],
        floors=_SUMMARY_FLOORS,
        folder=f"codesearchnet/{language.lower()}",
        files=f"{__name__}.layouts:codesearchnet",
        editions=editions,
        paper_model="codebert",
        source="CodeSearchNet, by Husain et al., as filtered by CodeXGLUE",
        licence="C-UDA",
        citation="Husain et al., 2019, arXiv:1909.09436; Lu et al., CodeXGLUE, 2021",
    )


RUBY = _codesearchnet(
    "Ruby",
    harness.Edition(
        "official",
        sizes=_sizes(24_927, 1_400, 1_261),
        signatures={"validation": "4ad4836bbb6418da", "test": "f0e4deacde217069"},
        fetch=f"{__name__}.codesearchnet:fetch_ruby",
        download_bytes=200_000_000,
    ),
    harness.Edition(
        "subset",
        sizes=_sizes(2_061, 200, 400),
        signatures={
            "train": "838fdcae1e8c7d34",
            "validation": "a83b281831deceb7",
            "test": "dca0e878e788daba",
        },
        fetch=f"{__name__}.codesearchnet:fetch_ruby_subset",
        download_bytes=200_000_000,
    ),
)

JAVASCRIPT = _codesearchnet(
    "JavaScript",
    harness.Edition(
        "official",
        sizes=_sizes(58_025, 3_885, 3_291),
        fetch=f"{__name__}.codesearchnet:fetch_javascript",
        download_bytes=600_000_000,
    ),
    harness.Edition(
        "subset",
        sizes=_sizes(700, 100, 200),
        signatures={
            "train": "7ba44c03f6475433",
            "validation": "0e9cf22fd7d4cb6a",
            "test": "ddac86bfbced0b3c",
        },
    ),
)


def _stdlib(name: str, description: str, **details: object) -> harness.Task:
    return harness.Task(
        f"stdlib-{name}",
        f"{__name__}.stdlib:load_{name}",
        description=description,
        language="python",
        files=f"{__name__}.layouts:stdlib",
        editions=[harness.Edition(f"Python {platform.python_version()}", built_in=True)],
        source="The standard library of the Python that ran it",
        licence="PSF-2.0",
        **details,  # type: ignore[arg-type]
    )


@harness.hookimpl
def harness_tasks() -> list[harness.Task]:
    topic = _stdlib(
        "topic",
        "Which standard-library package a function is from",
        kind="multiclass",
        metrics=[_ACCURACY],
        floors=[_COMMONEST],
    )
    summary = _stdlib(
        "summary",
        "The first sentence of a standard-library function's docstring",
        kind="generation",
        metrics=[_CHRF, _BLEU],
        floors=_SUMMARY_FLOORS,
    )
    return [JAVA250, BIGCLONEBENCH, RUBY, JAVASCRIPT, *algolabel.TASKS, topic, summary]


@harness.hookimpl
def harness_scoring(kind: str) -> tuple[Sequence[harness.Metric], Sequence[harness.Floor]]:
    everything = harness.Floor("all positive", f"{__name__}.floors:all_positive")
    hamming = harness.Metric("hamming_loss", f"{__name__}.metrics:hamming", higher_is_better=False)
    nothing = harness.Floor("no label", f"{__name__}.floors:all_negative")
    return {
        "multiclass": ([_ACCURACY], [_COMMONEST]),
        "binary": ([_F1, _ACCURACY], [everything, _COMMONEST]),
        "multilabel": ([_F1, hamming], [everything, nothing]),
        "generation": ([_CHRF, _BLEU], _SUMMARY_FLOORS),
    }[kind]
