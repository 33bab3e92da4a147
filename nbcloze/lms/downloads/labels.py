"""What a file's name in a download says, and what is known beforehand to help read it."""

import io
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from nbcloze.lms.people import Person, squash


@dataclass(frozen=True)
class Label:
    """What a download says of one file: who sent it, and when."""

    sender: Person
    file: str  # without the LMS's prefix. Empty for Blackboard's receipt.
    time: datetime | None = None
    serial: int = 0  # Canvas numbers its uploads as they come
    late: bool = False
    address: str = ""  # how a feedback file's name must begin, to reach the sender
    dated: int = 0  # a date in a plain name, as 20270304. It only puts versions in order.
    by_staff: bool = False  # staff laid the folder out, so its timestamp.txt counts
    submission: str = ""  # Gradescope's name for it
    partners: tuple[Person, ...] = ()  # who handed it in with the sender


@dataclass(frozen=True)
class Context:
    """The course's names and ids, which decide how an ambiguous file name is read."""

    assignment: str
    notebooks: Collection[str] = ()
    other_assignments: Collection[str] = ()
    ids: Collection[str] = ()  # that the course's students go by, in lower case
    names: Collection[str] = ()  # theirs, squashed
    groups: Collection[str] = ()  # the names of their groups, squashed
    repositories: Collection[str] = ()  # the paths of the folders that have a .git
    archives: Collection[str] = ()  # the paths of the zips that are read as folders
    open: Callable[[str], IO[bytes]] = lambda path: io.BytesIO()

    def is_student(self, text: str) -> bool:
        return text.casefold() in self.ids or squash(text) in self.names
