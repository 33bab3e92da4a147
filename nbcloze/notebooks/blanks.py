"""Blanks that were left unfilled. IPython defines `___`, so they would not fail by themselves."""

import ast
import re
from functools import lru_cache

from nbcloze.notebooks.cloze import BLANK
from nbcloze.notebooks.python import parse, replace_statements, squeeze, tokens, without_comments

_ALONE = re.compile(rf"(?<!\w){BLANK}(?!\w)")

_GUARD = '''\
# @title Run this cell first. It tells you when a blank is still empty.
def _watch_for_blanks(lines):
    import re

    for number, line in enumerate(lines, 1):
        code = re.sub(r"""("[^"]*"|'[^']*')|#.*""", r"\\1", line)
        outside_quotes = re.sub(r""""[^"]*"|'[^']*\'""", "", code)
        packed = "".join(code.split()).replace("'", '"')
        if re.search(r"(?<!\\w)_{3}(?!\\w)", outside_quotes) or any(s in packed for s in %r):
            from IPython.core.error import UsageError

            raise UsageError(f"Fill in the blank on line {number}, then run it again:\\n{line}")
    return lines


_steps = get_ipython().input_transformers_post
_steps[:] = [s for s in _steps if getattr(s, "__name__", "") != "_watch_for_blanks"]
_steps.append(_watch_for_blanks)'''


def guard_source(released: list[str]) -> str:
    """A cell that stops students from running an unfilled blank. It needs only IPython."""
    fragments = sorted({each for source in released for each in _quoted_blanks(source)})
    # Spelt so that the guard does not object to itself when it is run again.
    return (_GUARD % (fragments,)).replace(BLANK, r"\x5f\x5f\x5f")


@lru_cache(maxsize=1024)
def unfilled_lines(source: str, released: str = "") -> tuple[int, ...]:
    """The numbers of the lines that still hold a blank.

    In a string, `___` is a blank only where the release has it. As a name, it is none when the
    student assigns to it as a throwaway.
    """
    if BLANK not in source:
        return ()
    lines = source.split("\n")
    fragments = _quoted_blanks(released)
    given = {squeeze(line) for line in without_comments(released).split("\n")}
    throwaways = {
        node.lineno
        for node in ast.walk(parse(source) or ast.Pass())
        if isinstance(node, ast.Name) and node.id == BLANK and isinstance(node.ctx, ast.Store)
    }
    named = {token.start[0] for token in tokens(source) if token.string == BLANK}
    packed = [squeeze(without_comments(line)) for line in lines]
    return tuple(
        number
        for number, line in enumerate(packed, 1)
        if (number in named and (number not in throwaways or line in given))
        or any(fragment in line for fragment in fragments)
    )


def disarm(source: str, released: str) -> str:
    """Make each statement that holds a blank raise, as nbgrader's stub does."""
    numbers = unfilled_lines(source, released)
    if not numbers:
        return source

    def replacement(statement: ast.stmt) -> str | None:
        inner = [node for node in ast.walk(statement) if isinstance(node, ast.stmt)][1:]
        own = set(_lines(statement)).difference(*map(_lines, inner))
        own |= {statement.lineno}
        if left := sorted(own.intersection(numbers)):
            return f"raise NotImplementedError('the blank on line {left[0]} is not filled in')"
        return None

    return replace_statements(source, replacement)


def _lines(statement: ast.stmt) -> range:
    return range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)


@lru_cache(maxsize=256)
def _quoted_blanks(released: str) -> tuple[str, ...]:
    """Each blank inside a string, with the name before it: `hue="___`."""
    found = []
    for token in tokens(released):
        if token.string != BLANK and token.start[0] == token.end[0] and token.string[:1] != "#":
            for blank in _ALONE.finditer(token.string):
                before = squeeze(token.line[: token.start[1]])
                lead = re.search(r"\w*\W{0,2}$", before)
                found.append(f"{lead[0] if lead else ''}{squeeze(token.string[: blank.end() + 1])}")
    return tuple(found)
