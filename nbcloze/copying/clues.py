"""A student's own text as clues: short runs of tokens or words that a copy would keep."""

import builtins
import keyword
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from nbcloze.analysis.tokens import STRING_OR_COMMENT, logical_lines

# What a run of this many tokens or words is worth, if only one pair has it. Short runs survive
# edits. Long ones are rare even in a class so large that each short one has been written often.
_CODE_RUNS = {12: 0.25, 40: 0.25}
_WORD_RUNS = {4: 1.0, 12: 0.5}
_STRING_OR_COMMENT = re.compile(STRING_OR_COMMENT)
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|\w+")  # Chinese and Japanese have no spaces
_PYTHONS_NAMES = frozenset({*keyword.kwlist, *dir(builtins)})
_ANY_STRING = '""'


class Kind(StrEnum):
    """What two students can have in common."""

    CODE = "code"
    COMMENTS = "comments"  # and the text in strings
    PROSE = "prose"
    MISTAKE = "odd mistakes"
    CELL_ID = "cell ids"


_FACT_POINTS = {Kind.MISTAKE: 10.0, Kind.CELL_ID: 60.0}


class Clue(NamedTuple):
    """Something in a passage that another student's may have too."""

    kind: Kind
    key: int  # equal for the same clue, within one process
    points: float
    start: int
    end: int


class _Token(NamedTuple):
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Passage:
    """A cell, or one fact about it such as a mistake, with the place where it is."""

    kind: Kind
    title: str
    text: str
    given_lines: Collection[int] = ()  # of code, counted from 0: it is not the student's own
    fact: str = ""  # what must be equal, for a mistake or an id

    def clues(self) -> Iterator[Clue]:
        if self.kind is Kind.CODE:
            yield from _code_clues(self.text, self.given_lines)
            for found in _paragraphs(self.text):
                yield from _word_clues(Kind.COMMENTS, self.text, *found)
        elif self.kind is Kind.PROSE:
            yield from _word_clues(Kind.PROSE, self.text, 0, len(self.text))
        else:
            yield Clue(
                self.kind, hash((self.kind, self.fact)), _FACT_POINTS[self.kind], 0, len(self.text)
            )


def _paragraphs(code: str) -> Iterator[tuple[int, int]]:
    """The span of each comment, and of each string that has spaces in it and so is no name."""
    for found in _STRING_OR_COMMENT.finditer(code):
        if " " in found[0]:
            yield found.span()


def _word_clues(kind: Kind, text: str, start: int, end: int) -> Iterator[Clue]:
    """Their keys leave out the kind, since prose may be copied into a comment."""
    words = list(_WORD.finditer(text, start, end))
    spellings = [word[0].casefold() for word in words]
    for first, last, points in _runs(len(words), _WORD_RUNS):
        run = tuple(spellings[first : last + 1])
        yield Clue(kind, hash(run), points, words[first].start(), words[last].end())


def _runs(count: int, points_by_length: Mapping[int, float]) -> Iterator[tuple[int, int, float]]:
    for length, points in points_by_length.items():
        for first in range(count - length + 1):
            yield first, first + length - 1, points


def _code_clues(code: str, given_lines: Collection[int]) -> Iterator[Clue]:
    tokens = list(_own_tokens(code, given_lines))
    texts = [_ANY_STRING if token.text[-1] in "'\"" else token.text for token in tokens]
    renamable = _renamable(texts)
    for first, last, points in _runs(len(tokens), _CODE_RUNS):
        numbers: dict[str, int] = {}  # a name is known by where it first stands in the run
        run = tuple(
            numbers.setdefault(texts[at], len(numbers)) if at in renamable else texts[at]
            for at in range(first, last + 1)
        )
        yield Clue(Kind.CODE, hash(run), points, tokens[first].start, tokens[last].end)


def _own_tokens(code: str, given_lines: Collection[int]) -> Iterator[_Token]:
    bare = _STRING_OR_COMMENT.sub(lambda found: found[1] or " " * len(found[0]), code)
    line = previous = end = 0
    for _, texts in logical_lines(bare):
        for text in texts:
            start = bare.index(text, end)
            line += bare.count("\n", previous, start)
            previous, end = start, start + len(text)
            if line not in given_lines:
                yield _Token(text, start, end)


def _renamable(texts: Sequence[str]) -> set[int]:
    """The places of the names that a student chooses: no attribute, option or library's call."""
    neighbours = list(zip(["", *texts], texts, [*texts[1:], ""], strict=False))
    defined = {text for before, text, _ in neighbours if before in ("def", "class")}
    places, depth = set(), 0
    for at, (before, text, after) in enumerate(neighbours):
        depth = max(depth + (text == "(") - (text == ")"), 0)
        is_option = after == "=" and depth > 0
        is_library = after == "(" and text not in defined
        is_fixed = before == "." or text in _PYTHONS_NAMES or is_option or is_library
        if text.isidentifier() and not is_fixed:
            places.add(at)
    return places
