"""The summarizer: of the neighbours' summaries, renamed, the one that the rest agree with most."""

import json
import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

import harness

from ...kernels.names import name_words
from ...kernels.threads import in_parallel, kernel
from .features import TfIdf, projection
from .neighbours import Neighbours
from .panels import Panels, times
from .sparse import cached_matrix, normalise, parts
from .templates import FIRST, REST, WHOLE, Template, name_part, template
from .tfidf import WORDS, View, own_name

VIEWS = (*WORDS, View(own_name, 1, weight=2.0))
_BUCKETS = 1 << 14


class Summarizer(harness.Learner):
    def __init__(self, inputs: harness.Inputs, context: harness.Context, neighbours: int) -> None:
        self._inputs, self._context, self._count = inputs, context, neighbours
        self._features = TfIdf(VIEWS, inputs, context)
        self._labelled: list[tuple[int, str]] = []
        self._templates: list[Template] = []
        self._neighbours: dict[str, Neighbours] = {}  # by the fingerprint of the queries

    def fit(self, rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> None:
        self._remember(list(zip(rows.tolist(), labels.tolist(), strict=True)))

    def predict(self, inputs: harness.Inputs) -> list[str]:
        rows = np.arange(len(inputs))
        chosen, _ = self._choose(inputs, self._features.of(inputs), rows)
        return [self._templates[at].fill(_name(inputs, row)) for row, at in enumerate(chosen)]

    def outputs(self, rows: np.ndarray, names: Collection[str]) -> dict[str, np.ndarray]:
        learnt = {"confidence", "output"}.intersection(names)
        results = {name: self._features.fixed(name, rows) for name in names if name not in learnt}
        if learnt:
            chosen, results["confidence"] = self._choose(self._inputs, self._features.train, rows)
            if "output" in learnt:
                results["output"] = self._summary_vectors(rows, chosen)
        return results

    def save(self, folder: Path) -> None:
        (folder / "summaries.json").write_text(json.dumps(self._labelled))

    def load(self, folder: Path) -> None:
        self._remember(
            [(row, text) for row, text in json.loads((folder / "summaries.json").read_text())]
        )

    def _remember(self, labelled: list[tuple[int, str]]) -> None:
        if labelled[: len(self._labelled)] != self._labelled:  # not the last set with more added
            self._templates, self._neighbours = [], {}
        new = labelled[len(self._templates) :]
        self._templates += [template(summary, _name(self._inputs, row)) for row, summary in new]
        self._labelled = labelled
        self._vectors = self._features.train[[row for row, _ in labelled]]
        self._bags = _bags(template.text for template in self._templates)
        self._typical_size = max(1.0, float(np.median([len(_trigrams(s)) for _, s in labelled])))
        self._gaps = np.array([template.gaps for template in self._templates])

    def _name_bags(self, inputs: harness.Inputs) -> csr_array:
        """Row `2 × example` is the first word of its name, and the next row is the rest."""

        def compute() -> csr_array:
            names = (_name(inputs, row) for row in range(len(inputs)))
            return _bags(name_part(name, part) for name in names for part in (FIRST, REST))

        return cached_matrix(self._context, f"names of {inputs.fingerprint}", compute)

    def _choose(
        self, inputs: harness.Inputs, features: csr_array, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's template, and how far the other neighbours agree with it."""
        if inputs.fingerprint not in self._neighbours:
            self._neighbours[inputs.fingerprint] = Neighbours(features, self._count)
        nearest, similarity = self._neighbours[inputs.fingerprint].among(self._vectors, rows)
        chosen, agreement = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
        bags = parts(self._bags), self._gaps, parts(self._name_bags(inputs))
        weights = np.square(similarity, dtype=np.float64, order="C") + 1e-6
        votes = np.array(rows, np.int64), np.array(nearest, order="C"), weights, self._typical_size
        in_parallel(_vote, len(rows), *votes, *bags, chosen, agreement, grain=64)
        return chosen, agreement

    def _summary_vectors(self, rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        bags, names = self._bags[chosen], self._name_bags(self._inputs)
        for offset, part in enumerate((FIRST, REST)):
            bags = bags + names[2 * rows + offset] * (self._gaps[chosen, None] & part > 0)
        bags.eliminate_zeros()
        bags.data[:] = 1
        return times(normalise(bags), _projection())


def _name(inputs: harness.Inputs, row: int) -> list[str]:
    return name_words(inputs.snippets[inputs.index[row, 0]])


@cache
def _projection() -> Panels:
    return projection(_BUCKETS)


@lru_cache(maxsize=1 << 16)
def _trigrams(text: str) -> np.ndarray:
    """Character trigrams within words, so that "parse" agrees with "parses"."""
    words = [f" {word} " for word in re.findall(r"[^\W_]+", text.lower())]
    grams = {word[at : at + 3] for word in words for at in range(len(word) - 2)}
    return np.array(sorted({crc32(gram.encode()) % _BUCKETS for gram in grams}), np.int32)


def _bags(texts: Iterable[str]) -> csr_array:
    rows = [_trigrams(text) for text in texts]
    columns, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns), np.float32), columns, starts), (len(rows), _BUCKETS))


@kernel
def _vote(
    start: int,
    stop: int,
    rows: np.ndarray,
    nearest: np.ndarray,
    weights: np.ndarray,
    typical_size: float,
    templates: tuple[np.ndarray, np.ndarray, np.ndarray],
    gaps: np.ndarray,
    names: tuple[np.ndarray, np.ndarray, np.ndarray],
    chosen: np.ndarray,
    agreement: np.ndarray,
) -> None:
    """Agreement is the Dice overlap of trigrams, as if the voters were of typical size.

    Their real sizes would let a few copies of one fragment outvote whole sentences.
    """
    voters = nearest.shape[1]
    grams, ends = np.empty(voters * _BUCKETS, np.uint16), np.zeros(voters + 1, np.int64)
    last_holder, consensus = np.full(_BUCKETS, -1), np.zeros(_BUCKETS)
    for at in range(start, stop):
        filled, total = 0, 0.0
        for voter in range(voters):
            source = nearest[at, voter]
            for part in range(WHOLE):  # the template's own text, then each gap that it has
                _, columns, starts = names if part else templates
                row = 2 * rows[at] + part - 1 if part else source
                if part == 0 or gaps[source] & part:
                    for gram in columns[starts[row] : starts[row + 1]]:
                        if last_holder[gram] != at * voters + voter:
                            last_holder[gram], grams[filled] = at * voters + voter, gram
                            consensus[gram] += weights[at, voter]
                            filled += 1
            ends[voter + 1] = filled
            total += weights[at, voter]
        best = -1.0
        for voter in range(voters):
            size, weight, shared = ends[voter + 1] - ends[voter], weights[at, voter], 0.0
            for gram in grams[ends[voter] : ends[voter + 1]]:
                shared += float(consensus[gram])
            if shared / (size + typical_size) > best:
                best, chosen[at] = shared / (size + typical_size), nearest[at, voter]
                with_others = (shared - weight * size) / (total - weight) if voters > 1 else 0.0
                agreement[at] = min(1.0, max(0.0, 2 * with_others / (size + typical_size)))
        for gram in grams[:filled]:
            consensus[gram] = 0
