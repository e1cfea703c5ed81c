"""A cell's value as text, and text that a spreadsheet must not take for a formula."""

import json
import re
from typing import Any

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def as_text(value: Any) -> str:
    """A missing value is empty, and a whole number has no point, as in a spreadsheet."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def is_unicode(text: str) -> bool:
    """Bytes that could not be decoded are held as lone surrogates, until a cell is needed."""
    return text.isascii() or not re.search("[\ud800-\udfff]", text)


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
