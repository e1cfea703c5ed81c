"""The parts of a network: each reads one view of an example, and has an encoder for it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import nn

import harness

from . import SECTIONS, preprocessing
from .encoders import Convolutional, Paths, Recurrent, embedding
from .needs import parser_versions, versions
from .safe import Safe
from .sequences import Sequences, concatenate
from .vocabulary import Vocabulary, word2vec

MOST_WORDS, MOST_TOKENS = 250, 745  # of a section, and of a solution
_READ = {"all": [0, 1, 2], "joined": [0, 1, 2], "statement": [0], "input-output": [1, 2]}

Reader = Callable[[harness.Inputs], Sequences]


@dataclass(frozen=True)
class Part:
    read: Reader  # `each` sequences for every example, example by example
    new_encoder: Callable[[], nn.Module]
    each: int = 1


def text(
    inputs: harness.Inputs,
    context: harness.Context,
    sections: str,
    unlabelled: bool,
    encoder: Callable[[nn.Module], nn.Module] = Recurrent,
) -> Part:
    words = partial(preprocessing.words, context=context)
    vocabulary, vectors = _pretrained("words", words, inputs, context, unlabelled)
    each = 1 if sections == "joined" else len(_READ[sections])

    def read(some: harness.Inputs) -> Sequences:
        rows = np.arange(len(some))[:, None] * len(SECTIONS) + _READ[sections]
        kept = words(some).take(rows.ravel(), MOST_WORDS)
        lengths = kept.lengths.reshape(len(some) * each, -1).sum(axis=1)
        return Sequences(vocabulary.ids(kept.values), lengths)

    return Part(read, lambda: encoder(embedding(vectors)), each)


def convolved_text(inputs: harness.Inputs, context: harness.Context, unlabelled: bool) -> Part:
    return text(inputs, context, "joined", unlabelled, Convolutional)


def tokens(
    inputs: harness.Inputs, context: harness.Context, anonymise: bool, unlabelled: bool
) -> Part:
    vocabulary, vectors = _token_vectors(inputs, context, anonymise, unlabelled)

    def read(some: harness.Inputs) -> Sequences:
        kept = preprocessing.tokens(some, context, anonymise).take(
            np.arange(len(some)), MOST_TOKENS
        )
        return Sequences(vocabulary.ids(kept.values), kept.lengths)

    return Part(read, lambda: Recurrent(embedding(vectors)))


def paths(
    inputs: harness.Inputs, context: harness.Context, paths: int, anonymise: bool, unlabelled: bool
) -> Part:
    leaves, vectors = _token_vectors(inputs, context, anonymise, unlabelled)
    contexts = partial(preprocessing.contexts, context=context, anonymise=anonymise, most=paths)
    known = context.cached("paths", lambda: vars(Vocabulary.of(contexts(inputs).values[:, 1])))
    ways = Vocabulary(**known)

    def read(some: harness.Inputs) -> Sequences:
        def compute() -> dict[str, np.ndarray]:
            found = contexts(some)
            columns = zip((leaves, ways, leaves), found.values.T, strict=True)
            ids = np.column_stack([vocabulary.ids(hashes) for vocabulary, hashes in columns])
            return {"values": ids, "lengths": found.lengths}

        return Sequences(**context.cached(f"contexts of {some.fingerprint}", compute))

    return Part(read, lambda: Paths(embedding(vectors), len(ways)))


def functions(inputs: harness.Inputs, context: harness.Context, attention: bool) -> Part:
    safe = Safe(inputs, context)

    def new_encoder() -> nn.Module:
        return Recurrent(nn.LayerNorm(safe.width), safe.width, attention)

    return Part(safe, new_encoder)


def _token_vectors(
    inputs: harness.Inputs, context: harness.Context, anonymise: bool, unlabelled: bool
) -> tuple[Vocabulary, np.ndarray]:
    name = f"tokens by {parser_versions(context.language)}, anonymise={anonymise}"
    read = partial(preprocessing.tokens, context=context, anonymise=anonymise)
    return _pretrained(name, read, inputs, context, unlabelled)


def _pretrained(
    what: str, read: Reader, inputs: harness.Inputs, context: harness.Context, unlabelled: bool
) -> tuple[Vocabulary, np.ndarray]:
    corpus = [inputs, context.unlabelled] if unlabelled and context.unlabelled else [inputs]
    name = f"{versions('gensim')} on {what} of {[some.fingerprint for some in corpus]}"
    arrays = context.cached(name, lambda: word2vec(concatenate(*map(read, corpus))), "package")
    return Vocabulary(arrays["hashes"]), arrays["vectors"]
