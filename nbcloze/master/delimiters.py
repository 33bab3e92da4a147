"""Finds and checks nbgrader's BEGIN and END markers, since a missed one would release a secret."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz.distance import OSA

from nbcloze.errors import MasterError

_COMMENT = re.compile(r"\s*(#|=|%|//|/\*|<!--)")
_SYNONYMS = {"START": "BEGIN", "STOP": "END", "MARKING": "MARK"}


class LineError(MasterError):
    """A mistake on one line of a master's cell; the caller adds the cell's name."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line = line


@dataclass(frozen=True)
class Region:
    """The BEGIN and END markers of one kind of secret region."""

    begin: str
    end: str

    def spans(self, source: str) -> list[range]:
        """The line numbers of each region, counted from 1, with its two markers."""
        spans, opened = [], 0
        for number, line in enumerate(source.split("\n"), 1):
            if self.begin in line:
                if opened:
                    raise LineError(number, f"{self.begin} again, with no {self.end} in between")
                opened = number
            elif self.end in line:
                if not opened:
                    raise LineError(number, f"{self.end} has no {self.begin} above it")
                spans.append(range(opened, number + 1))
                opened = 0
        if opened:
            raise LineError(opened, f"{self.begin} has no {self.end} below it")
        return spans

    def lines(self, source: str) -> set[int]:
        return {number for span in self.spans(source) for number in span}


@dataclass(frozen=True)
class Delimiters:
    """A course's markers for solutions, hidden tests and mark schemes."""

    solution: Region = Region("BEGIN SOLUTION", "END SOLUTION")
    hidden: Region = Region("BEGIN HIDDEN TESTS", "END HIDDEN TESTS")
    scheme: Region = Region("BEGIN MARK SCHEME", "END MARK SCHEME")

    def __iter__(self) -> Iterator[Region]:
        return iter((self.solution, self.hidden, self.scheme))

    def meant_by(self, line: str) -> str | None:
        """The marker that is on a line, or else the one that the line misspells."""
        known = [marker for region in self for marker in (region.begin, region.end)]
        exact = [marker for marker in known if marker in line]
        misspelt = (marker for marker in known if len(line) < 200 and _resembles(line, marker))
        return exact[0] if exact else next(misspelt, None)

    def check(self, source: str) -> None:
        """Refuse markers that are misspelt, unbalanced or overlapping."""
        for number, line in enumerate(source.split("\n"), 1):
            if (marker := self.meant_by(line)) and marker not in line:
                raise LineError(number, f"{line.strip()!r} looks like a misspelt {marker}")
        seen: set[int] = set()
        for region in self:
            if shared := seen & region.lines(source):
                raise LineError(min(shared), f"{region.begin} overlaps another marked region")
            seen |= region.lines(source)


def _words(text: str) -> list[str]:
    return [_SYNONYMS.get(word, word) for word in re.findall(r"[^\W_]+", text.upper())]


def _resembles(line: str, marker: str) -> bool:
    words, wanted = _words(line), _words(marker)
    if not words or not wanted or not (_COMMENT.match(line) or line.isupper()):
        return False
    if sorted(words) == sorted(wanted) or "".join(words) == "".join(wanted):
        return True
    if wanted[0] == "END":
        # "# Find solution" is as near as a slip would be, and a lone BEGIN is refused anyway.
        return line.isupper() and OSA.distance("".join(words), "".join(wanted)) <= 1
    shortened = line.isupper() and words[:2] == wanted[:2]
    slips = 2 if line.isupper() else 1  # "# Begin evolution" is two away
    return shortened or OSA.distance("".join(words), "".join(wanted)) <= slips
