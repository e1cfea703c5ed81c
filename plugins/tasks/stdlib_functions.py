"""Reads the functions of the running Python's standard library."""

import ast
import warnings
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from .layouts import STDLIB, stdlib

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Function(NamedTuple):
    file: str  # relative to the library's root
    owner: str  # the top-level class or function that holds it
    code: str  # without docstrings and comments
    docstring: str

    @property
    def package(self) -> str:
        return self.file.split("/")[0].removesuffix(".py")


@cache
def functions() -> list[Function]:
    """Every function and method that has a body. A nested function is part of its parent."""
    found = []
    for path in stdlib():
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(path.read_bytes())
        file = path.relative_to(STDLIB).as_posix()
        for owner, node in _definitions(module, ""):
            docstring = ast.get_docstring(node) or ""
            _drop_docstrings(node)
            if not all(_is_placeholder(statement) for statement in node.body):
                found.append(Function(file, owner, ast.unparse(node), docstring))
    return found


def _definitions(
    parent: ast.AST, owner: str
) -> Iterator[tuple[str, ast.FunctionDef | ast.AsyncFunctionDef]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _FUNCTIONS):
            yield owner or node.name, node
        elif isinstance(node, ast.stmt | ast.ExceptHandler):
            yield from _definitions(
                node, owner or (node.name if isinstance(node, ast.ClassDef) else "")
            )


def _drop_docstrings(parent: ast.AST) -> None:
    if isinstance(parent, (*_FUNCTIONS, ast.ClassDef)):
        parent.body = [node for node in parent.body if not _is_placeholder(node)] or [ast.Pass()]
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, ast.expr):
            _drop_docstrings(node)


def _is_placeholder(statement: ast.stmt) -> bool:
    """`pass`, `...` or a bare string."""
    return isinstance(statement, ast.Pass) or (
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    )
