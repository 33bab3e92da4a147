"""What the last `collect` of an assignment changed. Each step is written before it is taken."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import Any, get_args

from sqlalchemy.orm import Session

from nbcloze.course.assignment import Assignment
from nbcloze.gradebook.database import read_facts
from nbcloze.gradebook.students import read_students
from nbcloze.lms.enrolment import WHOLE_COURSE

STUDENT = "student"  # as a kind of record: a row in nbgrader's table, and not a fact of ours

_OF_COURSE = ("identity", "roster")
_OF_ASSIGNMENT = ("participant", "roster", "receipt", "group", "team")


@dataclass(frozen=True)
class Recorded:
    """A record in the gradebook was written. None stands for no record."""

    kind: str
    scope: str
    key: str
    old: Any
    new: Any


@dataclass(frozen=True)
class Placed:
    """Files were put in a student's folder in `submitted/`."""

    student: str
    content: str
    timestamp: str


@dataclass(frozen=True)
class SetAside:
    """A student's folder in `submitted/` went to `attempts/`."""

    student: str
    earlier: list[str]  # what was there already


@dataclass(frozen=True)
class Timed:
    """Work that had no time was given one."""

    student: str
    timestamp: str


@dataclass(frozen=True)
class Transferred:
    """Work went from one student to another, with its marks."""

    student: str
    to: str


@dataclass(frozen=True)
class Finished:
    """The run was not cut short."""


Stage = Recorded | Placed | SetAside | Timed | Transferred | Finished

_KINDS = {kind.__name__: kind for kind in get_args(Stage)}


class Journal:
    """A run that changes nothing leaves the last journal. One that was cut short is continued."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._path = assignment.course.root / ".nbcloze" / "collected" / f"{assignment.name}.jsonl"
        self._is_open = self.read()[-1:] not in ([], [Finished()])

    def read(self) -> list[Stage]:
        steps = []
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError):  # a line that was cut short, so its step was not taken
                kind, details = json.loads(line)
                steps.append(_KINDS[kind](**details))
        return steps

    def write(self, *steps: Stage) -> None:
        if steps:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a" if self._is_open else "w", encoding="utf-8") as file:
                file.writelines(f"\n{json.dumps([type(e).__name__, vars(e)])}" for e in steps)
            self._is_open = True

    def finish(self) -> None:
        if self._is_open:
            self.write(Finished())

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """One of the gradebook's, whose changes to the records of collecting are noted."""
        with self._assignment.course.gradebook.transaction() as session:
            old = read_records(session, self._assignment.name)
            yield session
            new = read_records(session, self._assignment.name)
            changed = (key for key in sorted({*old, *new}) if old.get(key) != new.get(key))
            self.write(*(Recorded(*key, old.get(key), new.get(key)) for key in changed))


def read_records(session: Session, assignment: str) -> Mapping[tuple[str, str, str], Any]:
    """All that collecting can write, by kind, scope and key."""
    students = read_students(session).values()
    records = {(STUDENT, WHOLE_COURSE, each.id): asdict(each) for each in students}
    for scope, kinds in ((WHOLE_COURSE, _OF_COURSE), (assignment, _OF_ASSIGNMENT)):
        for kind in kinds:
            records |= {(kind, scope, k): v for k, v in read_facts(session, kind, scope).items()}
    return records
