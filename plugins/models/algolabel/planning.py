"""What is known of a model before it is built: what it needs, and roughly how long it takes."""

import shutil
from dataclasses import replace
from math import fsum
from typing import Any

import harness

from ...kernels.threads import THREADS
from . import LINEAR, SECTIONS, compiler
from .needs import GRAMMARS, parser_versions, versions

# On two cores: seconds for an example in an epoch, and for its share of the preparation.
_SECONDS = {
    "text": (3e-3, 1e-2),
    "convolved_text": (2e-3, 1e-2),
    "tokens": (4e-3, 5e-3),
    "paths": (5e-4, 5e-3),
    "functions": (4e-4, 1e-2),
}
_COMPILING = 0.14  # seconds of one core
_MEMORY, _MEMORY_AN_EXAMPLE, _CHECKPOINT = 3e8, 2e4, 2e7  # bytes


def network_assets(context: harness.Context, parts: str, **options: Any) -> dict[str, str]:
    used, language = set(parts.split()), context.language or "not stated"
    facts = versions("joblib", *(["gensim"] if used != {"functions"} else []))
    if ("paths" in used or options.get("anonymise")) and language not in GRAMMARS:
        raise harness.HarnessError(
            f"it parses {', '.join(GRAMMARS)}, and the task's language is {language}"
        )
    if used & {"paths", "tokens"}:
        facts |= parser_versions(language)
    if "functions" in used:
        if language != "cpp":
            raise harness.HarnessError(f"it compiles cpp, and the task's language is {language}")
        facts |= {"g++": compiler.version()} if shutil.which("g++") else {}
    return facts


def blended_parts(inputs: harness.Inputs, context: harness.Context) -> str:
    """The quickest that read these inputs."""
    parts = ["convolved_text"] if set(SECTIONS) <= set(inputs.fields) else []
    if "code" in inputs.fields:
        parts.append("paths" if context.language in GRAMMARS else "tokens")
    if not parts:
        raise harness.HarnessError(f"it needs the input code, or all of {', '.join(SECTIONS)}")
    return " ".join(parts)


def blend_assets(context: harness.Context, **_: Any) -> dict[str, str]:
    return network_assets(context, "tokens")


def classic_assets(context: harness.Context, **_: Any) -> dict[str, str]:
    return versions("joblib") | parser_versions(context.language)


def forest_assets(context: harness.Context, **_: Any) -> dict[str, str]:
    return versions("sklearn") | classic_assets(context)


def boosted_assets(context: harness.Context, **_: Any) -> dict[str, str]:
    return versions("xgboost") | classic_assets(context)


def network_pace(
    examples: harness.Examples, context: harness.Context, parts: str, epochs: int, **_: Any
) -> harness.Pace:
    epoch, prepare = map(fsum, zip(*(_SECONDS[part] for part in parts.split()), strict=True))
    if "functions" in parts.split():
        from . import safe

        if not safe.has_vectors(inputs := examples.inputs):
            left = compiler.uncompiled(inputs["code"], safe.LEVEL, context)
            left += compiler.uncompiled(safe.pretraining_sample(inputs), safe.OTHER_LEVEL, context)
            prepare += _COMPILING / THREADS * left / len(examples)
    names = "probabilities", "dropout", "embedding", "output"
    return harness.Pace(
        fit=epochs * epoch,
        predict=epoch / 3,
        outputs=dict.fromkeys(names, epoch / 3),
        prepare=prepare,
        memory=_MEMORY + _MEMORY_AN_EXAMPLE * len(examples),
        checkpoint=_CHECKPOINT,
    )


def blend_pace(
    examples: harness.Examples, context: harness.Context, epochs: int, **_: Any
) -> harness.Pace:
    pace = network_pace(examples, context, blended_parts(examples.inputs, context), epochs)
    return replace(pace, fit=pace.fit + LINEAR.fit, prepare=pace.prepare + LINEAR.prepare)
