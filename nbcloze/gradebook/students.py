"""Who is in the course."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, fields

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.gradebook import tables
from nbcloze.gradebook.set_aside import read_set_aside

_OF_THE_RESULT = (tables.RESULT, tables.ACCEPTED_HOLD, tables.OLD_PENALTY)
_OF_THE_DESK = (tables.RUBRIC_MARK, tables.TEST_COMMENT, tables.MARK_HISTORY)
_OF_THE_WORK = (*_OF_THE_RESULT, *_OF_THE_DESK, tables.SET_ASIDE_GRADE, tables.SET_ASIDE_COMMENT)
_OF_THE_STUDENT = (
    tables.EXCUSAL,
    tables.EXTENSION,
    tables.PARTICIPANT,
    tables.TEAM,
    tables.GROUP_MEMBER,
)


@dataclass(frozen=True)
class Student:
    """A row of nbgrader's table of students."""

    id: str
    first_name: str | None = None
    last_name: str | None = None
    email: str | None = None
    lms_user_id: str | None = None

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.first_name, self.last_name))) or self.id


def read_students(session: Session, only: str | None = None) -> dict[str, Student]:
    query = sql.select(*(getattr(api.Student, field.name) for field in fields(Student)))
    if only is not None:
        query = query.where(api.Student.id == only)
    return {row.id: Student(*row) for row in session.execute(query)}


def write_students(session: Session, students: Iterable[Student]) -> None:
    """Add them, or update their details."""
    known = set(session.scalars(sql.select(api.Student.id)))
    rows = [asdict(student) for student in students]
    if new := [row for row in rows if row["id"] not in known]:
        session.execute(sql.insert(api.Student), new)
    if old := [row for row in rows if row["id"] in known]:
        session.execute(sql.update(api.Student), old)


def drop_submission(session: Session, assignment: str, student: str) -> None:
    """With all its marks and comments."""
    query = sql.select(api.SubmittedAssignment).filter_by(student_id=student)
    query = query.join(api.Assignment).where(api.Assignment.name == assignment)
    for submission in session.scalars(query):
        for notebook in submission.notebooks:
            for row in (*notebook.grades, *notebook.comments, notebook):
                session.delete(row)
        session.delete(submission)
    for table in (*_OF_THE_RESULT, tables.GROUP_COPY):
        tables.delete_student(session, table, assignment, student)


def give_submission(session: Session, assignment: str, student: str, to: str) -> None:
    """With all its marks and comments, to a student who has none."""
    submission = api.SubmittedAssignment.__table__
    key = sql.select(api.Assignment.id).filter_by(name=assignment).scalar_subquery()
    own = sql.update(submission).filter_by(assignment_id=key, student_id=student)
    session.execute(own.values(student_id=to))
    for table in _OF_THE_WORK:
        tables.delete_student(session, table, assignment, to)
        theirs = sql.update(table).filter_by(assignment=assignment, student=student)
        session.execute(theirs.values(student=to))


def read_marked(session: Session, assignment: str, only: str | None = None) -> set[str]:
    """The students in whose submissions staff have entered a mark or a comment."""
    submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    query = sql.select(submission.student_id).distinct()
    query = query.join(api.Assignment, submission.assignment_id == api.Assignment.id)
    query = query.join(notebook, notebook.assignment_id == submission.id)
    query = query.where(api.Assignment.name == assignment)
    if only is not None:
        query = query.where(submission.student_id == only)
    marks = query.join(api.Grade, api.Grade.notebook_id == notebook.id).where(
        api.Grade.manual_score.is_not(None) | api.Grade.extra_credit.is_not(None)
    )
    comments = query.join(api.Comment, api.Comment.notebook_id == notebook.id).where(
        api.Comment.manual_comment != ""
    )
    set_aside = read_set_aside(session, assignment, only)
    on_tests = tables.read_cell_rows(session, tables.TEST_COMMENT, assignment, only)
    return {*session.scalars(marks), *session.scalars(comments), *set_aside, *on_tests}


def remove_unused(
    session: Session, assignments: Collection[str], students: Collection[str]
) -> set[str]:
    """Those of `students` of whom the gradebook has nothing else. Returns who was removed."""
    if not students:
        return set()
    unused = set(students) - set(session.scalars(sql.select(api.SubmittedAssignment.student_id)))
    for table in (*_OF_THE_STUDENT, *_OF_THE_WORK):
        query = sql.select(table.c.student).where(table.c.assignment.in_(assignments))
        unused -= set(session.scalars(query))
    for student in unused:
        session.execute(sql.delete(api.Student.__table__).filter_by(id=student))
    tables.write_rows(session, tables.IDENTITY, dict.fromkeys(unused))
    return unused
