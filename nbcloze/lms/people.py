"""What one source says about a person, and the student id that can be made from it."""

import re
import unicodedata
from dataclasses import dataclass, replace
from enum import StrEnum

_LONGEST_ID = 56  # letters of up to four bytes each, in a folder's name
_SUFFIX = re.compile(r"(,? (?:[JS]r\.?|II|III|IV))$")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Lms(StrEnum):
    """Where a download or a roster comes from."""

    CANVAS = "Canvas"
    MOODLE = "Moodle"
    BLACKBOARD = "Blackboard"
    BRIGHTSPACE = "Brightspace"
    GRADESCOPE = "Gradescope"
    PLAIN = "plain"


@dataclass(frozen=True)
class Person:
    """Someone as a roster or a download names them. Whatever it does not say is empty."""

    name: str = ""  # "Ada Okafor" or "Okafor, Ada"
    login: str = ""
    number: str = ""  # the institution's
    email: str = ""
    user: str = ""  # the LMS's id, the same in every assignment
    participant: str = ""  # the LMS's id in one assignment only
    folder: str = ""  # in a plain download. It may be any of the above.
    run_together: str = ""  # a name as in Canvas's downloads: "okaforada"
    anonymous: bool = False
    lms: str = ""  # the one that gave `user`, if that is known

    def __str__(self) -> str:
        called = self.name or self.run_together or self.folder
        if not called and self.anonymous:
            called = "anonymous"
        key = self.user or self.participant or self.login or self.email or self.number
        return f"{called} ({key})" if called and key else called or key

    @property
    def first_and_last(self) -> tuple[str, str]:
        name, suffix, _ = [*_SUFFIX.split(self.name), "", ""][:3]
        last, comma, first = name.rpartition(",")
        if not comma:
            first, _, last = name.rpartition(" ")
        return first.strip(), last.strip() + suffix

    @property
    def spellings(self) -> set[str]:
        first, last = self.first_and_last
        return set(map(squash, (first + last, last + first, self.folder, self.run_together)))

    def has_another_name_than(self, other: "Person") -> bool:
        """Only if both have one. A middle name more, or another order, is no difference."""
        if not all(each.name or each.run_together for each in (self, other)):
            return False
        mine, theirs = (replace(each, folder="").spellings - {""} for each in (self, other))
        fewer, more = sorted((set(words(self.name)), set(words(other.name))), key=len)
        return mine.isdisjoint(theirs) and not (fewer and fewer <= more)

    @property
    def is_test_student(self) -> bool:
        """The account that Canvas makes for its Student View."""
        return bool(self.user) and "studenttest" in self.spellings


def squash(text: str) -> str:
    """Its letters and digits, for comparing names and titles."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def safe_id(text: str) -> str:
    """A folder name that every system takes, and that nbgrader's patterns read as itself."""
    plain = re.sub(r"[^\w.@-]+", "-", unicodedata.normalize("NFC", text))
    plain = plain.lstrip(".@-")[:_LONGEST_ID].rstrip(".-") or "student"
    return f"_{plain}" if _WINDOWS_DEVICE.fullmatch(plain) else plain
