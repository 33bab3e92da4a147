"""A cell as its top-level statements, each of which can be run on its own."""

import ast
import re
from dataclasses import dataclass
from functools import lru_cache

from nbcloze.analysis.ipython import is_cell_magic
from nbcloze.analysis.names import bound_names, changed_names, free_names
from nbcloze.analysis.scopes import DEFINITIONS
from nbcloze.analysis.syntax import first_line, parse, top_level

_UNINDENTED = re.compile(r"\n(?=[^\s)\]}#])(?!else\b|elif\b|except\b|finally\b)")


@dataclass(frozen=True)
class Statement:
    """A top-level statement as whole lines of its cell; several on one line count as one."""

    source: str
    last_line: int
    kind: type[ast.stmt]

    @property
    def is_import(self) -> bool:
        return self.kind in (ast.Import, ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return self.kind in DEFINITIONS

    @property
    def binds(self) -> frozenset[str]:
        return bound_names(self.source)

    @property
    def writes(self) -> frozenset[str]:
        """The names that it binds, or whose objects it changes in place."""
        return self.binds | changed_names(self.source)

    @property
    def reads(self) -> frozenset[str]:
        return free_names(self.source)


@lru_cache(maxsize=1024)
def statements(source: str) -> tuple[Statement, ...]:
    """Of a cell with a syntax error, those that are whole."""
    if parse(source):
        return tuple(_split(source, 0))
    found, lines_above = [], 0
    for chunk in _UNINDENTED.split(source):
        found += _split(chunk, lines_above)
        lines_above += chunk.count("\n") + 1
    return tuple(found)


def _split(source: str, lines_above: int) -> list[Statement]:
    spans: list[tuple[int, int, type[ast.stmt]]] = []
    for node in top_level(source):
        first = first_line(node)
        if spans and spans[-1][1] >= first:
            first, _, _ = spans.pop()
        spans.append((first, node.end_lineno or first, type(node)))
    lines = source.split("\n")
    found = []
    for first, last, kind in spans:
        while last < len(lines) and lines[last - 1].endswith("\\"):  # a continued magic
            last += 1
        found.append(Statement("\n".join(lines[first - 1 : last]), lines_above + last, kind))
    if found and is_cell_magic(found[0].source):  # which needs its whole cell
        return found[1:] or [Statement(source, lines_above + len(lines), ast.Expr)]
    return found
