"""Where each student stands in an assignment: the one source for status, pages and exports."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from nbcloze.gradebook.book import read_facts
from nbcloze.gradebook.lateness import read_extensions, write_due, write_lateness
from nbcloze.gradebook.marks import Marks, read_marks
from nbcloze.gradebook.results import Result, read_results
from nbcloze.gradebook.structure import Structure, read_structure
from nbcloze.gradebook.students import Student, read_students
from nbcloze.holds import Hold
from nbcloze.records.assignment import Assignment
from nbcloze.records.deadlines import Penalty
from nbcloze.records.hand_in import TIMESTAMP, HandIn

STAMP = ".nbcloze"  # a file in a folder that we wrote, saying what it was made from


class State(StrEnum):
    GRADED = "graded"
    AWAITING = "awaiting marks"
    HELD = "held"
    OUT_OF_DATE = "out of date"
    ABSENT = "absent"


@dataclass(frozen=True)
class Standing:
    assignment: Assignment
    structure: Structure
    student: Student
    hand_in: HandIn | None
    marks: Marks | None
    result: Result | None
    due: datetime | None  # for the class
    extended_to: datetime | None
    late_in_lms: bool

    @cached_property
    def state(self) -> State:
        if self.hand_in and not self.is_current:
            return State.OUT_OF_DATE
        if not self.marks:
            return State.ABSENT
        if self.held:
            return State.HELD
        undecided = any(grade.undecided for grade in self.marks.grades.values())
        return State.AWAITING if undecided else State.GRADED

    @cached_property
    def is_current(self) -> bool:
        """Whether the gradebook and `autograded/` are both from this very submission."""
        if not (self.hand_in and self.marks and self.result):
            return False
        folder = self.assignment.folder("autograded", self.student.id)
        made_from = stamp_in(folder, (f"{name}.ipynb" for name in self.structure.notebooks))
        # A cell that was dropped and put back has lost its marks.
        grades = self.marks.grades
        intact = all(
            place in grades and grades[place].auto == cell.score
            for place, cell in self.result.cells.items()
        )
        return intact and self.hand_in.fingerprint == self.result.fingerprint == made_from

    @cached_property
    def held(self) -> list[Hold]:
        reasons = (reason for name in self.structure.notebooks for reason in self.held_in(name))
        return list(dict.fromkeys(reasons))

    def held_in(self, notebook: str) -> list[Hold]:
        """Why. A hold ends when staff have marked or resolved the cells that it covers."""
        cells = self.result.cells if self.result else {}
        grades = self.marks.grades if self.marks else {}
        places = [at for at in cells if at[0] == notebook and at in grades and grades[at].undecided]
        return list(dict.fromkeys(hold for at in places if (hold := cells[at].open_hold)))

    @property
    def repairs(self) -> Sequence[str]:
        return self.result.repairs if self.result else ()

    @cached_property
    def score(self) -> float | None:
        """After the penalty. It is final only in the state `GRADED`."""
        if not self.marks or self.held:
            return None
        return round(sum(self.marks.earned().values()) - self.penalty.total, 4)

    @property
    def points(self) -> float:
        return self.structure.points

    @cached_property
    def own_due(self) -> datetime | None:
        if self.due and self.extended_to:
            return max(self.due, self.extended_to)
        if self.due and self.marks and self.marks.extension:  # granted through nbgrader
            return self.due + self.marks.extension
        return self.due

    @cached_property
    def handed_in(self) -> datetime | None:
        if not self.hand_in:
            return self.marks.timestamp if self.marks else None
        with suppress(ValueError, OverflowError):
            return self.assignment.course.calendar.handed_in(self.hand_in.timestamp)
        return None

    @cached_property
    def penalty(self) -> Penalty:
        if not (self.marks and self.handed_in and self.own_due):
            return Penalty()
        calendar = self.assignment.course.calendar
        return calendar.penalty(self.student.id, self.marks.earned(), self.handed_in, self.own_due)

    @cached_property
    def attention(self) -> list[str]:
        """What staff should know, beyond the state and the repairs."""
        return [*map(str, self.held), *self.remarks()]

    def remarks(self) -> Iterator[str]:
        for (_, name), grade in self.marks.grades.items() if self.marks else ():
            if grade.undecided and grade.manual is not None:
                yield f"the work or the points changed after staff marked cell {name!r}"
        if self.hand_in and not self.handed_in:
            if self.hand_in.timestamp:
                yield f"{TIMESTAMP} is not a time like 2027-03-04 17:00, so no penalty was set"
            elif self.late_in_lms and not self.extended_to:
                yield "the LMS says late, but not by how much, so no penalty was set"
        if self.marks and not self.hand_in:
            yield "the submitted files are gone, so this work cannot be graded again"


def stamp_in(folder: Path, names: Iterable[str] = ()) -> str | None:
    """What a folder of ours was made from, if it still has these files."""
    whole = all((folder / name).is_file() for name in (STAMP, *names))
    return (folder / STAMP).read_text() if whole else None


def standings(assignment: Assignment, only: str | None = None) -> list[Standing]:
    """Of everyone in the gradebook or in `submitted/`, or of one student."""
    course, name, due = assignment.course, assignment.name, assignment.due()
    with course.gradebook.transaction() as session:
        structure = read_structure(session, name)
        students = read_students(session, only)
        marks = read_marks(session, structure, only)
        results = read_results(session, name, only)
        extensions = read_extensions(session, name, only)
        receipts = read_facts(session, "receipt", name, only)
    if only is None:
        submitters = set(course.submitters(name))
    else:
        submitters = {only} if assignment.folder("submitted", only).is_dir() else set()
    return [
        Standing(
            assignment,
            structure,
            students.get(student) or Student(student),
            HandIn(assignment, student) if student in submitters else None,
            marks.get(student),
            results.get(student),
            due,
            extensions.get(student),
            receipts.get(student, {}).get("late", False),
        )
        for student in sorted((students.keys() | submitters) - course.excluded)
    ]


def store_lateness(assignment: Assignment, class_: Sequence[Standing]) -> None:
    """So that formgrader and `nbgrader export` agree with us."""
    with assignment.course.gradebook.transaction() as session:
        if due := assignment.course.calendar.due.get(assignment.name):
            write_due(session, assignment.name, due)
        for each in class_:
            if each.marks:
                extension = each.own_due - each.due if each.own_due and each.due else None
                penalties = each.penalty.by_notebook
                write_lateness(session, each.structure, each.marks, extension or None, penalties)
