"""Due dates, extensions and penalties. All times here are in UTC, with no zone, as nbgrader's."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.gradebook import tables
from nbcloze.gradebook.marks import SubmissionRows
from nbcloze.gradebook.structure import Structure
from nbcloze.gradebook.tables import read_rows, read_values, write_rows, write_values


def read_due(session: Session, assignment: str) -> datetime | None:
    """As staff entered it through nbgrader. Our copy of the settings' deadline does not count."""
    due: datetime | None = session.scalar(
        sql.select(api.Assignment.duedate).filter_by(name=assignment)
    )
    copy = read_rows(session, tables.COPIED_DUE, assignment).get(assignment)
    if copy and due == copy["copied"]:
        due = copy["replaced"]
    return due


def write_due(session: Session, assignment: str, due: datetime | None) -> None:
    """Show the settings' deadline in formgrader. With None, put back what staff had entered."""
    entered = read_due(session, assignment)
    query = sql.update(api.Assignment).filter_by(name=assignment)
    session.execute(query.values(duedate=due or entered))
    copy = None
    if due:
        # An equal date is taken for our own copy, of which an upgraded gradebook has no record.
        copy = {"copied": due, "replaced": None if entered == due else entered}
    write_rows(session, tables.COPIED_DUE, {assignment: copy})


def read_extensions(session: Session, assignment: str) -> dict[str, datetime]:
    """Each student's own deadline. nbgrader can hold one only once they have submitted."""
    return read_values(session, tables.EXTENSION, assignment=assignment)


def write_extension(
    session: Session, assignment: str, student: str, until: datetime | None
) -> None:
    """None takes it back, and also one that was granted through nbgrader."""
    write_values(session, tables.EXTENSION, {student: until}, assignment=assignment)
    if not until:
        table = api.SubmittedAssignment.__table__
        key = session.scalar(sql.select(api.Assignment.id).filter_by(name=assignment))
        own = sql.update(table).filter_by(assignment_id=key, student_id=student)
        session.execute(own, {"extension": None})


def copy_extension(session: Session, marks: SubmissionRows, extension: timedelta | None) -> None:
    """To where nbgrader's own pages look."""
    if extension != marks.extension:
        table = api.SubmittedAssignment.__table__
        session.execute(sql.update(table).filter_by(id=marks.id), {"extension": extension})


def read_old_penalties(
    session: Session, assignment: str, only: str | None = None
) -> dict[str, dict[str, float]]:
    """By student and notebook, those that nbgrader had set before we first graded the work."""
    penalties: dict[str, dict[str, float]] = {}
    for row in session.execute(tables.select_students(tables.OLD_PENALTY, assignment, only)):
        penalties.setdefault(row.student, {})[row.notebook] = row.points
    return penalties


def write_old_penalties(
    session: Session, assignment: str, student: str, penalties: Mapping[str, float]
) -> None:
    """Replace all of the student's."""
    tables.delete_student(session, tables.OLD_PENALTY, assignment, student)
    write_values(session, tables.OLD_PENALTY, penalties, assignment=assignment, student=student)


def write_penalties(
    session: Session, structure: Structure, marks: SubmissionRows, penalties: Mapping[str, float]
) -> None:
    """To where nbgrader's own pages and export look."""
    for name, key in structure.notebooks.items():
        if penalties.get(name) != marks.penalties.get(name):
            table = api.SubmittedNotebook.__table__
            own = sql.update(table).filter_by(assignment_id=marks.id, notebook_id=key)
            session.execute(own, {"late_submission_penalty": penalties.get(name)})
