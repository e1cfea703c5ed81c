"""A function's name, as words."""

import re

WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")
_DECLARED = re.compile(r"\b(?:def|function|func|fn)\b[ *]*(?:\w+ ?\. ?)?(\w*)")
_CALLED = re.compile(r"\b(\w+) ?\(")
_HEAD = 1000  # characters; a name stands near the start


def name_words(code: str) -> list[str]:
    """`getHTTPHost` gives get, http, host. An anonymous function gives nothing."""
    found = _DECLARED.search(code, 0, _HEAD) or _CALLED.search(code, 0, _HEAD)
    return [word.lower() for word in WORD.findall(found[1])] if found else []
