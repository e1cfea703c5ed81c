"""A labelled summary with gaps where its function's name stood."""

from collections.abc import Sequence
from typing import NamedTuple

from ...kernels.names import WORD

# A name's first word is mostly its verb, and the rest its object.
FIRST, REST = 1, 2
WHOLE = FIRST | REST


class Template(NamedTuple):
    pieces: tuple[str | int, ...]  # text, or the part of a name that goes there
    original: str

    @property
    def gaps(self) -> int:
        return sum(piece for piece in self.pieces if isinstance(piece, int))

    @property
    def text(self) -> str:
        return " ".join(piece for piece in self.pieces if isinstance(piece, str))

    def fill(self, name: Sequence[str]) -> str:
        if not name:
            return self.original
        filling = {part: name_part(name, part) for part in (FIRST, REST, WHOLE)}
        if len(name) == 1 and self.gaps & FIRST:
            filling[REST] = ""  # or its one word would be said twice
        pieces = (piece if isinstance(piece, str) else filling[piece] for piece in self.pieces)
        summary = " ".join("".join(pieces).split())
        return summary[:1].upper() + summary[1:] if self.original[:1].isupper() else summary


def name_part(name: Sequence[str], part: int) -> str:
    return " ".join(name[:1] if part == FIRST else name if part == WHOLE else name[1:] or name)


def template(summary: str, name: Sequence[str]) -> Template:
    words = list(WORD.finditer(summary))
    lowered, spans = [word[0].lower() for word in words], []
    first = _first_run(lowered, name[:1])
    rest = _first_run(lowered, name[1:], taken=first)
    for found, part in ((first, FIRST if name[1:] else WHOLE), (rest, REST)):
        if found:
            spans.append((words[found[0]].start(), words[found[-1]].end(), part))
    pieces: list[str | int] = []
    at = 0
    for start, end, part in sorted(spans):
        pieces += [summary[at:start], part]
        at = end
    return Template((*pieces, summary[at:]), summary)


def _first_run(words: Sequence[str], name: Sequence[str], taken: Sequence[int] = ()) -> list[int]:
    """The first stretch of `words` that are all in `name`."""
    run: list[int] = []
    for at, word in enumerate(words):
        if at not in taken and any(_alike(word, part) for part in name):
            run.append(at)
        elif run:
            break
    return run


def _alike(word: str, part: str) -> bool:
    """Allows for endings and short forms: "parses" for "parse", "directory" for "dir"."""
    stem = part[:-1] if len(part) > 4 else part
    return word == part or (len(stem) >= 3 and word.startswith(stem))
