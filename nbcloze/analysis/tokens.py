"""Code as tokens. Unlike `tokenize`, this reads broken code, and f-strings alike in any Python."""

import re
from collections.abc import Iterator
from functools import lru_cache

from nbcloze.analysis.prose import text_key
from nbcloze.analysis.syntax import CACHED_CELLS

# A string need not close, or the search would start again at each quote. The guard cell of every
# release holds this pattern, so it must not change.
STRING_OR_COMMENT = r"""((['"])\2\2(?s:.*?)(?:\2\2\2|\Z)|(['"])(?:\\.|(?!\3).)*\3?)|#.*"""
_STRING_OR_COMMENT = re.compile(STRING_OR_COMMENT)
_TOKEN = re.compile(
    r"""
    (?i:[rbfut]{0,2})                                # a string, with its prefix
    (?: '{3} (?s:\\.|.)*? (?:'{3}|\Z)  |  ' (?:\\(?s:.)|[^'\n])*+ '?
      | "{3} (?s:\\.|.)*? (?:"{3}|\Z)  |  " (?:\\(?s:.)|[^"\n])*+ "? )
    | (?:\d[\d_]*\.?|\.\d)[\d_]* (?:[eE][-+]\d)? \w*  # a number
    | (?:\w|[^\s\0-\x7f])+                           # a name
    | (?:\*\*|//|<<|>>|[-+*/%@&|^<>=!:])= | \*\* | // | << | >> | -> | \.\.\.
    | \#.*
    | \\?\n[^\S\n]*                                  # a new line, with its indentation
    | \S
    """,
    re.VERBOSE,
)
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")


def logical_lines(source: str) -> Iterator[tuple[int, list[str]]]:
    """The width of each line's indentation, and its tokens without comments.

    As in Python, a line goes on inside brackets and after a backslash.
    """
    width, depth = 0, 0
    tokens: list[str] = []
    for token in _TOKEN.findall(f"\n{source}"):
        if token[0] == "\n":
            if depth == 0:
                if tokens:
                    yield width, tokens
                width, tokens = len(token[1:].expandtabs()), []
        elif not token.startswith(("#", "\\\n")):
            tokens.append(token)
            if token in _OPENING:
                depth += 1
            elif token in _CLOSING and depth:
                depth -= 1
    if tokens:
        yield width, tokens


@lru_cache(maxsize=CACHED_CELLS)
def without_comments(source: str) -> str:
    return _STRING_OR_COMMENT.sub(r"\1", source)


def without_strings_or_comments(source: str) -> str:
    """Every line stays in its place."""
    return _STRING_OR_COMMENT.sub(lambda found: " " + "\n" * found[0].count("\n"), source)


@lru_cache(maxsize=CACHED_CELLS)
def token_text(source: str) -> str:
    """The tokens run together, to search in or to measure similarity. Too loose for equality."""
    return text_key(without_comments(source))


def has_code(source: str) -> bool:
    """Whether there is more than comments and spacing."""
    return bool(token_text(source))
