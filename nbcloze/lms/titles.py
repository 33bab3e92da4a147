"""What the title of a gradebook's column says, as each LMS writes it."""

import re
from dataclasses import dataclass

from nbcloze.lms.people import Lms, squash, words

_PATTERNS = {
    # Homework 1 (55120)
    Lms.CANVAS: re.compile(r"(?P<name>.*?)\s*\((?P<id>\d+)\)", re.DOTALL),
    # Homework 1 [Total Pts: 15 Score] |409578. A computed column has "up to 15".
    Lms.BLACKBOARD: re.compile(
        r"(?P<name>.*?)\s*\[[^\[\]:]*:\s*(?P<maximum>\d[\d.,]*)[^\[\]]*\]\s*\|(?P<id>\d+)"
    ),
    # Homework 1 Points Grade <Numeric MaxPoints:100 Weight:10>
    Lms.BRIGHTSPACE: re.compile(
        r"(?P<name>.*?) Points Grade(?:\s*<\w+ MaxPoints:(?P<maximum>\d[\d.,]*)[^<>]*>)?",
        re.IGNORECASE,
    ),
}


@dataclass(frozen=True)
class Title:
    """The title of a column of grades."""

    text: str
    name: str  # the assignment's, in the LMS
    id: str = ""
    maximum: str = ""

    def is_named(self, name: str) -> bool:
        return squash(self.name) == squash(name)

    def mentions(self, name: str) -> bool:
        return f" {' '.join(words(name))} " in f" {' '.join(words(self.name))} "


def read_title(lms: Lms, text: str) -> Title | None:
    """None unless it is written as the LMS writes a column that takes grades."""
    parts = _PATTERNS[lms].fullmatch(text.strip())
    return Title(parts[0], **parts.groupdict("")) if parts else None
