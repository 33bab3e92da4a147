"""Where each student stands in an assignment: the one source for status, pages and exports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from nbcloze.gradebook.book import read_facts
from nbcloze.gradebook.groups import read_groups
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
    """How far a student's work has come. Only `GRADED` has a final score."""

    GRADED = "graded"
    AWAITING = "awaiting marks"
    HELD = "held"
    OUT_OF_DATE = "out of date"
    ABSENT = "absent"


@dataclass(frozen=True)
class Standing:
    """One student's work, marks and deadline in one assignment. A group's members share them."""

    assignment: Assignment
    structure: Structure
    student: Student
    holder: str  # under whose id the work and its marks are stored
    members: Sequence[str]  # the others who share the holder's work
    left_group_of: str | None  # a holder whose work is not used, as this student has their own
    hand_in: HandIn | None
    marks: Marks | None
    result: Result | None
    due: datetime | None  # for the class
    extensions: Mapping[str, datetime]  # of the holder and the members
    late_in_lms: bool

    @property
    def is_holder(self) -> bool:
        return self.student.id == self.holder

    @property
    def extended_to(self) -> datetime | None:
        """A group hands in once, so an extension for any of its members covers them all."""
        return max(self.extensions.values(), default=None)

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
        folder = self.assignment.folder("autograded", self.holder)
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
        return calendar.penalty(self.holder, self.marks.earned(), self.handed_in, self.own_due)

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
        if self.left_group_of:
            yield (
                f"their own submission counts, not that of {self.left_group_of}'s group. "
                "To use the group's, move theirs out of submitted/"
            )
        if self.marks and not self.hand_in:
            yield "the submitted files are gone, so this work cannot be graded again"


def stamp_in(folder: Path, names: Iterable[str] = ()) -> str | None:
    """What a folder of ours was made from, if it still has these files."""
    whole = all((folder / name).is_file() for name in (STAMP, *names))
    return (folder / STAMP).read_text() if whole else None


def standings(assignment: Assignment, only: str | None = None) -> list[Standing]:
    """Of everyone in the gradebook or in `submitted/`, or of one student."""
    return [each for each in group_standings(assignment, only) if only in (None, each.student.id)]


def group_standings(assignment: Assignment, student: str | None) -> list[Standing]:
    """Of one student and all who share their submission. With no student, of everyone."""
    course, name, due = assignment.course, assignment.name, assignment.due()
    with course.gradebook.transaction() as session:
        groups = read_groups(session, name)
        # A member who has work of their own is graded on that.
        holders = {m: holder for m, holder in groups.items() if not course.has_submitted(name, m)}
        members = defaultdict(list)
        for member, holder in sorted(holders.items()):
            members[holder].append(member)

        only = None if student is None else holders.get(student, student)
        structure = read_structure(session, name)
        students = read_students(session, only)
        for member in members[only] if only else ():
            students |= read_students(session, member)
        marks = read_marks(session, structure, only)
        results = read_results(session, name, only)
        extensions = read_extensions(session, name)
        receipts = read_facts(session, "receipt", name, only)
    if only is None:
        submitters, sharing = course.submitters(name), list(holders)
    else:
        submitters, sharing = [only] if course.has_submitted(name, only) else [], members[only]
    hand_ins = {holder: HandIn(assignment, holder) for holder in submitters}

    def standing(student: str) -> Standing:
        holder = holders.get(student, student)
        group = [holder, *members[holder]]
        return Standing(
            assignment=assignment,
            structure=structure,
            student=students.get(student) or Student(student),
            holder=holder,
            members=members[holder],
            left_group_of=None if student in holders else groups.get(student),
            hand_in=hand_ins.get(holder),
            marks=marks.get(holder),
            result=results.get(holder),
            due=due,
            extensions={each: extensions[each] for each in group if each in extensions},
            late_in_lms=receipts.get(holder, {}).get("late", False),
        )

    return [standing(each) for each in sorted({*students, *submitters, *sharing} - course.excluded)]


def store_lateness(assignment: Assignment, class_: Sequence[Standing]) -> None:
    """So that formgrader and `nbgrader export` agree with us."""
    with assignment.course.gradebook.transaction() as session:
        if due := assignment.course.calendar.due.get(assignment.name):
            write_due(session, assignment.name, due)
        for each in class_:
            if each.marks and each.is_holder:
                extension = each.own_due - each.due if each.own_due and each.due else None
                penalties = each.penalty.by_notebook
                write_lateness(session, each.structure, each.marks, extension or None, penalties)
