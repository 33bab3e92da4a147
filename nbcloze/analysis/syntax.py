"""A cell's syntax tree, and edits to a cell that keep its line numbers."""

import ast
import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

from nbcloze import limits
from nbcloze.analysis.ipython import as_python
from nbcloze.analysis.parser import UNREADABLE, parse_python

CACHED_CELLS = 4096  # more than the cells of a notebook, which matching goes through many times


@lru_cache(maxsize=256)  # trees are large
def parse(source: str) -> ast.Module | None:
    """The syntax tree, with IPython's own syntax as the calls that it means. Do not change it."""
    if len(source) > limits.ANALYSED_CELL:
        return None
    with suppress(*UNREADABLE):
        return parse_python(source)
    with suppress(*UNREADABLE, LookupError):
        return parse_python(as_python(source))
    return None


def top_level(source: str) -> list[ast.stmt]:
    """The cell's outermost statements, or none if it does not parse."""
    tree = parse(source)
    return tree.body if tree else []


def all_nodes(source: str) -> Iterator[ast.AST]:
    """Every node of the cell's tree, or none if it does not parse."""
    if tree := parse(source):
        yield from ast.walk(tree)


def line_numbers(statement: ast.stmt) -> range:
    """The lines that a statement covers, without those of its decorators."""
    return range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)


def first_line(statement: ast.stmt) -> int:
    """Where a statement begins, with its decorators."""
    decorators = getattr(statement, "decorator_list", ())
    return min(node.lineno for node in (statement, *decorators))


def replace_statements(source: str, replacement: Callable[[ast.stmt], str | None]) -> str:
    """Swap each statement for which `replacement` gives code, keeping the line numbers."""
    if source.lstrip("\n").startswith((" ", "\t")):
        source = textwrap.dedent(source)  # as IPython does, or the columns would be off
    lines = [line.encode() for line in source.split("\n")]  # columns count bytes
    found: dict[ast.stmt, str] = {}
    pending: list[ast.AST] = list(top_level(source))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt) and (code := replacement(node)) is not None:
            found[node] = code
        else:
            pending.extend(ast.iter_child_nodes(node))
    for node in sorted(found, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        first, last = first_line(node) - 1, line_numbers(node)[-1] - 1
        rest = lines[last][node.end_col_offset :]
        kept = rest if rest.lstrip().startswith(b";") else b""
        line = lines[first][: node.col_offset] + found[node].encode() + kept
        lines[first : last + 1] = [line] + [b""] * (last - first)
    return b"\n".join(lines).decode()
