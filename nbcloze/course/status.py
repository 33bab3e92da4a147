"""Where each student stands in an assignment: the one source for status, pages and exports."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from sqlalchemy.orm import Session

from nbcloze.course.assignment import Assignment
from nbcloze.course.deadlines_and_penalties import Penalty
from nbcloze.course.graded_folder import TRANSCRIPTS, stamp_in
from nbcloze.gradebook.accepted_holds import read_accepted
from nbcloze.gradebook.copies import copy_digest, read_copies, write_copy
from nbcloze.gradebook.excusals import read_excusals
from nbcloze.gradebook.groups import read_groups
from nbcloze.gradebook.lateness import (
    copy_extension,
    read_extensions,
    read_old_penalties,
    write_due,
    write_penalties,
)
from nbcloze.gradebook.lms_records import read_receipt_rows
from nbcloze.gradebook.marks import SubmissionRows, read_marks
from nbcloze.gradebook.results import read_results
from nbcloze.gradebook.structure import Structure, read_structure
from nbcloze.gradebook.students import Student, drop_submission, read_students
from nbcloze.render.wording import hold_text, repair_texts
from nbcloze.results import Hold, Place, SubmissionResult
from nbcloze.submission.files import TIMESTAMP, Submission


class State(StrEnum):
    """How far a student's work has come. Only `GRADED` has a final score."""

    GRADED = "graded"
    AWAITING = "awaiting marks"
    HELD = "held"
    OUT_OF_DATE = "out of date"
    FILES_GONE = "files gone"
    ABSENT = "absent"
    EXCUSED = "excused"


@dataclass(frozen=True)
class StudentStatus:
    """One student's work, marks and deadline in one assignment. A group's members share them."""

    assignment: Assignment
    structure: Structure
    student: Student
    holder: str  # under whose id the work and its marks are stored
    members: Sequence[str]  # the others who share the holder's work
    left_group_of: str | None  # a holder whose work is not used, as this student has their own
    submission: Submission | None
    marks: SubmissionRows | None
    result: SubmissionResult | None
    fingerprint: str  # of what went into the result
    accepted: Collection[Place]  # the cells whose holds staff have ended
    kept_penalties: Mapping[str, float]  # the `old_penalties` when the result was stored
    due: datetime | None  # for the class
    extensions: Mapping[str, datetime]  # of the holder and the members
    late_in_lms: bool
    excusal: str | None  # staff's reason, which may be empty

    @property
    def is_excused(self) -> bool:
        """Their work is still graded, for its feedback and for the rest of their group."""
        return self.excusal is not None

    @property
    def is_holder(self) -> bool:
        return self.student.id == self.holder

    @property
    def extended_to(self) -> datetime | None:
        """A group hands in once, so an extension for any of its members covers them all."""
        return max(self.extensions.values(), default=None)

    @cached_property
    def state(self) -> State:
        """The one test of whether a score is final, for the present files, master and deadline."""
        if self.submission and not self.is_current:
            return State.OUT_OF_DATE
        if self.is_excused:
            return State.EXCUSED
        if not self.marks:
            return State.ABSENT
        if not self.submission:
            return State.FILES_GONE
        if self.held:
            return State.HELD
        undecided = any(grade.undecided for grade in self.marks.grades.values())
        return State.AWAITING if undecided else State.GRADED

    @cached_property
    def is_current(self) -> bool:
        """Whether the gradebook and `autograded/` are both from this very submission."""
        if not (self.submission and self.marks and self.result):
            return False
        folder = self.assignment.folder("autograded", self.holder)
        names = [TRANSCRIPTS, *(f"{name}.ipynb" for name in self.structure.notebooks)]
        # A cell that was dropped and put back has lost its automatic score.
        grades = self.marks.grades
        intact = all(
            place in grades and grades[place].auto == verdict.score
            for place, verdict in self.result.verdicts.items()
        )
        present = self.assignment.fingerprint_with(self.submission)
        return intact and present == self.fingerprint == stamp_in(folder, names)

    @cached_property
    def holds(self) -> list[Hold]:
        """Each lasts until staff have marked or resolved the cells that it covers."""
        return list(dict.fromkeys(hold for holds in self.open_cells.values() for hold in holds))

    @cached_property
    def open_cells(self) -> dict[Place, tuple[Hold, ...]]:
        verdicts = self.result.verdicts if self.result else {}
        grades = self.marks.grades if self.marks else {}
        undecided = [place for place in verdicts if place in grades and grades[place].undecided]
        unsettled = [place for place in undecided if place not in self.accepted]
        return {place: holds for place in unsettled if (holds := verdicts[place].holds)}

    @property
    def held(self) -> list[Hold]:
        """The holds that leave the student with no score."""
        return [hold for hold in self.holds if hold.hides_score]

    def held_in(self, notebook: str) -> list[Hold]:
        inside = [holds for (name, _), holds in self.open_cells.items() if name == notebook]
        return [hold for hold in self.held if any(hold in holds for holds in inside)]

    @property
    def repairs(self) -> list[str]:
        return repair_texts(self.result) if self.result else []

    @cached_property
    def score(self) -> float | None:
        """After the penalty. It is final only in the state `GRADED`."""
        return self.total() if self.marks and not self.held else None

    @property
    def final_score(self) -> float | None:
        return self.score if self.state is State.GRADED else None

    @property
    def counted_marks(self) -> SubmissionRows | None:
        """The marks that exports and the report show, final or not."""
        return None if self.state in (State.OUT_OF_DATE, State.EXCUSED) else self.marks

    @property
    def score_so_far(self) -> float | None:
        return self.score if self.counted_marks else None

    @cached_property
    def question_scores(self) -> dict[Place, float]:
        """Of the cells that are decided, before any penalty."""
        grades = self.counted_marks.grades if self.counted_marks else {}
        return {place: grade.score for place, grade in grades.items() if not grade.undecided}

    def total(self, notebook: str | None = None) -> float:
        """The one sum of scores, marks and the penalty: of all notebooks, or of one."""
        earned = self.marks.earned() if self.marks else {}
        names = earned.keys() if notebook is None else earned.keys() & {notebook}
        return round(sum(earned[n] - self.penalty.by_notebook.get(n, 0) for n in names), 4)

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
        if not self.submission:
            return self.marks.timestamp if self.marks else None
        with suppress(ValueError, OverflowError):
            return self.assignment.course.calendar.handed_in(self.submission.timestamp)
        return None

    @cached_property
    def penalty(self) -> Penalty:
        if not self.marks:
            return Penalty()
        earned = self.marks.earned()
        if self.old_penalties:
            in_time = self.handed_in and self.own_due and self.handed_in <= self.own_due
            return Penalty() if in_time else Penalty.capped(self.old_penalties, earned, "")
        if not (self.handed_in and self.own_due):
            return Penalty()
        calendar = self.assignment.course.calendar
        return calendar.penalty(self.holder, earned, self.handed_in, self.own_due)

    @cached_property
    def old_penalties(self) -> Mapping[str, float]:
        """Those from before the course moved in. They stand while the settings have no rule."""
        if not self.marks:
            return {}
        penalties = self.kept_penalties if self.result else self.marks.penalties
        return {} if penalties and self.assignment.course.calendar.has_late_rule else penalties

    @cached_property
    def attention(self) -> list[str]:
        """What staff should know, beyond the state and the repairs."""
        holds = [] if self.is_excused else self.holds
        return [*map(hold_text, holds), *self.remarks()]

    @property
    def holds_to_end(self) -> list[Hold]:
        """Those on the present work of a student who needs a score."""
        return self.holds if self.is_current and not self.is_excused else []

    def remarks(self) -> Iterator[str]:
        if self.is_excused:
            yield f"excused: {self.excusal}" if self.excusal else "excused"
            return
        grades = self.marks.grades if self.marks else {}
        for (_, name), grade in grades.items():
            if grade.undecided and grade.by_staff:
                yield f"the work, outcome or points changed after staff marked cell {name!r}"
        yield from self._remarks_on_lateness()
        if self.left_group_of:
            yield (
                f"their own submission counts, not that of {self.left_group_of}'s group. "
                "To use the group's, move theirs out of submitted/"
            )
        if self.marks and not self.submission:
            yield "the submitted files are gone. Put them back or collect them again"

    def _remarks_on_lateness(self) -> Iterator[str]:
        if self.old_penalties and self.penalty.total:
            yield "the late penalty is kept from nbgrader's gradebook: the settings have no rule"
        elif self.submission and not self.handed_in:
            if self.submission.timestamp:
                yield f"{TIMESTAMP} is not a time like 2027-03-04 17:00, so no penalty was set"
            elif self.late_in_lms and not self.extended_to:
                yield "the LMS says late, but not by how much, so no penalty was set"
        elif self.submission and self.own_due:
            times = self.assignment.course.calendar.readings(self.submission.timestamp)
            if len(times) > 1 and max(times) > self.own_due:
                yield (
                    f"several time zones have the name in {TIMESTAMP}, so the earliest time "
                    "counts. Set c.Exchange.timezone to the right one"
                )


def students_by_hold(class_: Sequence[StudentStatus]) -> dict[Hold, list[StudentStatus]]:
    """The holds that staff have yet to end, the commonest first."""
    students = defaultdict(list)
    for each in class_:
        for hold in each.holds_to_end:
            students[hold].append(each)
    return dict(sorted(students.items(), key=lambda item: -len(item[1])))


def statuses(assignment: Assignment, only: str | None = None) -> list[StudentStatus]:
    """Of everyone in the gradebook or in `submitted/`, or of one student."""
    return [each for each in group_statuses(assignment, only) if only in (None, each.student.id)]


def group_statuses(assignment: Assignment, student: str | None) -> list[StudentStatus]:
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
        for member in members.get(only or "", ()):
            students |= read_students(session, member)
        copies = read_copies(session, name, only)
        marks = {s: m for s, m in read_marks(session, structure, only).items() if s not in copies}
        results = read_results(session, name, only)
        extensions = read_extensions(session, name)
        excusals = read_excusals(session, name)
        accepted = read_accepted(session, name, only)
        old_penalties = read_old_penalties(session, name, only)
        receipts = read_receipt_rows(session, name, only)
    if only is None:
        submitters, sharing = course.submitters(name), list(holders)
    else:
        submitters, sharing = [only] if course.has_submitted(name, only) else [], members[only]
    submissions = {holder: assignment.submission(holder) for holder in submitters}

    def status(student: str) -> StudentStatus:
        holder = holders.get(student, student)
        stored = results.get(holder)
        group = [holder, *members[holder]]
        return StudentStatus(
            assignment=assignment,
            structure=structure,
            student=students.get(student) or Student(student),
            holder=holder,
            members=members[holder],
            left_group_of=None if student in holders else groups.get(student),
            submission=submissions.get(holder),
            marks=marks.get(holder),
            result=stored.result if stored else None,
            fingerprint=stored.fingerprint if stored else "",
            accepted=accepted.get(holder, ()),
            kept_penalties=old_penalties.get(holder, {}),
            due=due,
            extensions={each: extensions[each] for each in group if each in extensions},
            late_in_lms=holder in receipts and receipts[holder].late,
            excusal=excusals.get(student),
        )

    return [status(each) for each in sorted({*students, *submitters, *sharing} - course.excluded)]


def store_lateness(assignment: Assignment, class_: Sequence[StudentStatus]) -> None:
    """Copy deadlines, penalties and groups' scores to where formgrader and its export look."""
    with assignment.course.gradebook.transaction() as session:
        write_due(session, assignment.name, assignment.course.calendar.due.get(assignment.name))
        copies = read_copies(session, assignment.name)
        for each in class_:
            if each.student.id in copies and (each.is_holder or not each.marks):
                drop_submission(session, assignment.name, each.student.id)
            if each.marks and each.is_holder:
                _store_own_lateness(session, each, each.marks)
                _copy_to_members(session, each, each.marks, copies)


def _store_own_lateness(session: Session, status: StudentStatus, marks: SubmissionRows) -> None:
    # Only an extension of ours is copied, so one that was granted through nbgrader stays.
    if status.due and (until := status.extensions.get(status.holder)):
        copy_extension(session, marks, until - status.due if until > status.due else None)
    write_penalties(session, status.structure, marks, status.penalty.by_notebook)


def _copy_to_members(
    session: Session, status: StudentStatus, marks: SubmissionRows, copies: Mapping[str, str]
) -> None:
    assignment, penalties = status.assignment, status.penalty.by_notebook
    for member in status.members:
        if copies.get(member) != copy_digest(marks, penalties):
            if assignment.folder("autograded", member).exists():
                assignment.keep_attempt("autograded", member)  # or formgrader would offer it
            write_copy(session, status.structure, member, marks, penalties)
