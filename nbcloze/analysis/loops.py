"""Recognising a loop that can never end."""

import ast

from nbcloze.analysis.names import bound_names, changed_names, read_names
from nbcloze.analysis.syntax import all_nodes

_WAYS_OUT = (ast.Break, ast.Return, ast.Raise, ast.Yield, ast.Assert)
_HARMLESS = ("len", "abs", "print", "append", "add", "extend")  # these change no argument


def has_endless_loop(source: str) -> bool:
    """Whether some `while` has no way out, and nothing in it touches what its condition reads."""
    return any(_is_endless(node) for node in all_nodes(source) if isinstance(node, ast.While))


def _is_endless(loop: ast.While) -> bool:
    if any(isinstance(node, _WAYS_OUT) or _may_do_anything(node) for node in ast.walk(loop)):
        return False
    code = ast.unparse(loop)
    touched = bound_names(code) | changed_names(code)
    return touched.isdisjoint(read_names(ast.unparse(loop.test)))


def _may_do_anything(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] not in _HARMLESS
