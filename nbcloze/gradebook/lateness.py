"""Due dates, extensions and penalties. All times here are in UTC, with no zone, as nbgrader's."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.gradebook.database import read_facts, write_facts
from nbcloze.gradebook.marks import SubmissionRows
from nbcloze.gradebook.structure import Structure


def read_due(session: Session, assignment: str) -> datetime | None:
    """As staff entered it through nbgrader. Our copy of the settings' deadline does not count."""
    due: datetime | None = session.scalar(
        sql.select(api.Assignment.duedate).filter_by(name=assignment)
    )
    copy = read_facts(session, "due", assignment).get("")
    if copy and due == datetime.fromisoformat(copy["copied"]):
        return datetime.fromisoformat(copy["replaced"]) if copy["replaced"] else None
    return due


def write_due(session: Session, assignment: str, due: datetime | None) -> None:
    """Show the settings' deadline in formgrader. With None, put back what staff had entered."""
    entered = read_due(session, assignment)
    query = sql.update(api.Assignment).filter_by(name=assignment)
    session.execute(query.values(duedate=due or entered))
    copy = None
    if due:
        # An equal date is our own copy from format 1, which kept no record of it.
        replaced = entered.isoformat() if entered and entered != due else None
        copy = {"copied": due.isoformat(), "replaced": replaced}
    write_facts(session, "due", assignment, {"": copy})


def read_extensions(session: Session, assignment: str) -> dict[str, datetime]:
    """Each student's own deadline. nbgrader can hold one only once they have submitted."""
    facts = read_facts(session, "extension", assignment)
    return {student: datetime.fromisoformat(until) for student, until in facts.items()}


def write_extension(
    session: Session, assignment: str, student: str, until: datetime | None
) -> None:
    """None takes it back, and also one that was granted through nbgrader."""
    write_facts(session, "extension", assignment, {student: until.isoformat() if until else None})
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


def write_penalties(
    session: Session, structure: Structure, marks: SubmissionRows, penalties: Mapping[str, float]
) -> None:
    """To where nbgrader's own pages and export look."""
    for name, key in structure.notebooks.items():
        if penalties.get(name) != marks.penalties.get(name):
            table = api.SubmittedNotebook.__table__
            own = sql.update(table).filter_by(assignment_id=marks.id, notebook_id=key)
            session.execute(own, {"late_submission_penalty": penalties.get(name)})
