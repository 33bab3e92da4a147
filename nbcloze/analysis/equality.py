"""When two pieces of code count as the same code.

Indentation and the contents of strings count. Comments, spacing and the spelling of a literal,
such as its kind of quote, do not. Nor do needless brackets and commas in a statement that parses.
"""

import ast
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from nbcloze import limits
from nbcloze.analysis.parser import UNREADABLE, parse_python
from nbcloze.analysis.prose import text_key
from nbcloze.analysis.syntax import CACHED_CELLS
from nbcloze.analysis.tokens import logical_lines, without_comments

_LEVEL = "  "
_LATER_CLAUSES = ("elif", "else", "except", "finally")

_Line = tuple[str, tuple[str, ...]]  # indentation and tokens


@lru_cache(maxsize=CACHED_CELLS)
def code_key(source: str) -> str:
    """Text that is equal for equal code, even broken code, and empty for none. Never store it."""
    if len(source) > limits.ANALYSED_CELL:
        return without_comments(source).strip()
    statements: list[list[_Line]] = []
    for indent, tokens in _evenly_indented(source):
        if not statements or (not indent and tokens[0] not in _LATER_CLAUSES):
            statements.append([])
        statements[-1].append((indent, tokens))
    return "\n".join(_statement_key(tuple(lines)) for lines in statements)


def is_same_code(one: str, other: str) -> bool:
    return one == other or code_key(one) == code_key(other)


def is_same_cell(one: str, other: str, kind: str) -> bool:
    """Whether two cells of this kind say the same, in their comments too."""
    return text_key(one) == text_key(other) and (kind != "code" or is_same_code(one, other))


def cell_key(source: str, kind: str) -> str:
    """Text that is equal for the cells that `is_same_cell` takes for the same."""
    return f"{text_key(source)} {code_key(source)}" if kind == "code" else text_key(source)


def _evenly_indented(source: str) -> list[_Line]:
    """The tokens of each line, with an indentation that only tells which block it is in."""
    lines = []
    blocks: list[int] = []  # the widths of those that are open
    for width, tokens in logical_lines(source):
        if not blocks or width > blocks[-1]:
            blocks.append(width)
        while len(blocks) > 1 and width < blocks[-1]:
            blocks.pop()
        indent = _LEVEL * (len(blocks) - 1)
        if width > blocks[-1]:  # it lines up with no block, and must stay an error
            indent += " "
        lines.append((indent, tuple(tokens)))
    return lines


@lru_cache(maxsize=CACHED_CELLS)  # a class has most of its statements in common
def _statement_key(lines: tuple[_Line, ...]) -> str:
    if whole := _standard_spelling(_joined(lines)):
        return whole
    return _joined((indent, tuple(map(_standard_token, tokens))) for indent, tokens in lines)


def _joined(lines: Iterable[_Line]) -> str:
    return "\n".join(indent + " ".join(tokens) for indent, tokens in lines)


def _standard_spelling(code: str) -> str | None:
    """As Python itself would write it. Only the parser can tell which brackets are needless."""
    with suppress(*UNREADABLE):
        return ast.unparse(parse_python(code))
    return None


@lru_cache(maxsize=CACHED_CELLS)
def _standard_token(token: str) -> str:
    is_literal = token.endswith(("'", '"')) or token.lstrip(".")[:1].isdigit()
    if not is_literal:
        return token
    return _standard_spelling(token) or token.replace("'", '"')
