"""Finds unfilled blanks and makes them fail, which they would not do: IPython defines `___`."""

import ast
import re
from functools import lru_cache

from nbcloze.analysis.prose import text_key
from nbcloze.analysis.syntax import all_nodes, line_numbers, replace_statements
from nbcloze.analysis.tokens import STRING_OR_COMMENT, without_comments, without_strings_or_comments
from nbcloze.master.blanks import BLANK
from nbcloze.master.model import MasterCell

UNFILLED = "a blank is not filled in"  # what a statement with one raises in the grader

_ALONE = re.compile(rf"(?<!\w){BLANK}(?!\w)")


@lru_cache(maxsize=1024)
def unfilled_lines(source: str, slot: MasterCell | None = None) -> tuple[int, ...]:
    """The numbers of the lines that still hold a blank.

    In a string, `___` is a blank only where the release has one. As a name, it is none when the
    student assigns to it as a throwaway, or when the solution has the same line.
    """
    if BLANK not in source:
        return ()
    released, solved = (slot.released, slot.solved) if slot else ("", "")
    fragments = quoted_blanks(released, solved)
    given, innocent = set(_packed(released)), set(_packed(solved))
    throwaways = {
        node.lineno
        for node in all_nodes(source)
        if isinstance(node, ast.Name) and node.id == BLANK and isinstance(node.ctx, ast.Store)
    }
    lines = zip(_packed(source), without_strings_or_comments(source).split("\n"), strict=True)
    return tuple(
        number
        for number, (line, bare) in enumerate(lines, 1)
        if line not in innocent
        if (_ALONE.search(bare) and (number not in throwaways or line in given))
        or any(fragment in line for fragment in fragments)
    )


def disarm(source: str, slot: MasterCell | None = None) -> str:
    """Make each statement that holds a blank raise, as nbgrader's stub does."""
    numbers = set(unfilled_lines(source, slot))
    if not numbers:
        return source

    def replacement(statement: ast.stmt) -> str | None:
        inner = [node for node in ast.walk(statement) if isinstance(node, ast.stmt)][1:]
        own = set(line_numbers(statement)).difference(*map(line_numbers, inner))
        own |= {statement.lineno}
        return f"raise NotImplementedError({UNFILLED!r})" if own & numbers else None

    return replace_statements(source, replacement)


def _packed(source: str) -> list[str]:
    """Each line as the guard cell sees it, so that the two agree on what is unfilled."""
    return [text_key(line) for line in without_comments(source).split("\n")]


@lru_cache(maxsize=256)
def quoted_blanks(released: str, solved: str) -> tuple[str, ...]:
    """Each blank inside a string, with what leads up to it: `hue="___"`."""
    found = []
    for string in re.finditer(STRING_OR_COMMENT, released):
        if not string[1]:  # a comment
            continue
        for blank in _ALONE.finditer(released, *string.span()):
            start = released.rfind("\n", 0, blank.start()) + 1
            lead = re.findall(r"\w*\W{0,2}$", text_key(released[start : string.start()]))[0]
            found.append(lead + text_key(released[max(start, string.start()) : blank.end() + 1]))
    return tuple(each for each in found if not any(each in line for line in _packed(solved)))
