"""Two tasks built from the running Python's standard library."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from datasets import ClassLabel, Dataset, Features, Value

from .reading import scramble
from .stdlib_functions import Function, functions

_TEST_SHARE = 0.2
_FEWEST_IN_A_TOPIC = 80
_SUMMARY_WORDS = range(3, 41)
_WORD = re.compile(r"\S*[A-Za-z]{2}\S*")
_SENTENCE = re.compile(r".*?(?<!\be\.g)(?<!\bi\.e)(?<!\.\.)[.!?](?=\s|$)")
_NOT_PROSE = re.compile(r"^[\w.]+\(.*\) *(-+>|$)|>>>")  # a signature or a doctest


class Row(NamedTuple):
    code: str
    label: str
    group: str


def load_topic(_: None) -> dict[str, Dataset]:
    found = _distinct(
        (_hide_package(function), function.package, function) for function in functions()
    )
    by_package: dict[str, list[tuple[str, Function]]] = defaultdict(list)
    for code, package, function in found:
        by_package[package].append((code, function))
    train: list[Row] = []
    test: list[Row] = []
    for package, members in by_package.items():
        if len(members) >= _FEWEST_IN_A_TOPIC:
            # A package of one or two big files can only be split by class.
            by_file = [Row(code, package, function.file) for code, function in members]
            by_owner = [Row(code, package, f"{f.file}:{f.owner}") for code, f in members]
            kept, held_out = max(_split(by_file), _split(by_owner), key=_is_fair)
            train, test = train + kept, test + held_out
    return _datasets(train, test, ClassLabel(names=sorted({row.label for row in train})))


def load_summary(_: None) -> dict[str, Dataset]:
    summarised = ((function.code, _summary(function), function) for function in functions())
    found = _distinct(example for example in summarised if example[1])
    return _datasets(*_split([Row(code, text, f.file) for code, text, f in found]), Value("string"))


def _hide_package(function: Function) -> str:
    """`ZipFile` and `zipfile.open` both name the package; "last" does not name `ast`."""
    name = re.escape(function.package.lstrip("_"))
    return re.sub(rf"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:{name})(?![a-z])", "pkg", function.code)


def _summary(function: Function) -> str:
    """The docstring's first sentence, or nothing where it is no summary or stands in the code."""
    paragraph = " ".join(re.split(r"\n\s*\n", function.docstring)[0].split())
    sentence = found[0] if (found := _SENTENCE.match(paragraph)) else paragraph
    if len(_WORD.findall(sentence)) not in _SUMMARY_WORDS or _NOT_PROSE.search(sentence):
        return ""
    return "" if sentence.rstrip(".!?").lower() in function.code.lower() else sentence


def _distinct(examples: Iterable[tuple[str, str, Function]]) -> list[tuple[str, str, Function]]:
    """One copy of each input. Copies that disagree on the label all go."""
    copies = defaultdict(list)
    for example in examples:
        copies[example[0]].append(example)
    return [same[0] for same in copies.values() if len({label for _, label, _ in same}) == 1]


def _split(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """Whole groups go to test, in a fixed order, while they fit in its share."""
    sizes, room, held_out = Counter(row.group for row in rows), _TEST_SHARE * len(rows), set()
    for group in sorted(sizes, key=scramble):
        if sizes[group] <= room:
            held_out.add(group)
            room -= sizes[group]
    return [r for r in rows if r.group not in held_out], [r for r in rows if r.group in held_out]


def _is_fair(split: tuple[list[Row], list[Row]]) -> bool:
    """Whether test got at least half of its share."""
    return 2 * len(split[1]) >= _TEST_SHARE * sum(map(len, split))


def _datasets(train: list[Row], test: list[Row], label: Any) -> dict[str, Dataset]:
    features = Features(code=Value("string"), label=label, group=Value("string"))
    return {
        name: Dataset.from_list(
            [r._asdict() for r in sorted(rows, key=lambda r: scramble(r.code))], features
        )
        for name, rows in (("train", train), ("test", test))
    }
