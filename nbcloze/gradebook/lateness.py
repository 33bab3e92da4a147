"""Due dates, extensions and penalties. All times here are in UTC, with no zone, as nbgrader's."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.gradebook.book import read_facts, write_facts
from nbcloze.gradebook.marks import Marks
from nbcloze.gradebook.structure import Structure


def read_due(session: Session, assignment: str) -> datetime | None:
    query = sql.select(api.Assignment.duedate).filter_by(name=assignment)
    due: datetime | None = session.scalar(query)
    return due


def write_due(session: Session, assignment: str, due: datetime) -> None:
    session.execute(sql.update(api.Assignment).filter_by(name=assignment).values(duedate=due))


def read_extensions(session: Session, assignment: str) -> dict[str, datetime]:
    """Each student's own deadline. nbgrader can hold one only once they have submitted."""
    facts = read_facts(session, "extension", assignment)
    return {student: datetime.fromisoformat(until) for student, until in facts.items()}


def write_extension(session: Session, assignment: str, student: str, until: datetime) -> None:
    write_facts(session, "extension", assignment, {student: until.isoformat()})


def write_lateness(
    session: Session,
    structure: Structure,
    marks: Marks,
    extension: timedelta | None,
    penalties: Mapping[str, float],
) -> None:
    """Copy what we worked out to where nbgrader's own pages and export look."""
    if extension != marks.extension:
        table = api.SubmittedAssignment.__table__
        session.execute(sql.update(table).filter_by(id=marks.id), {"extension": extension})
    for name, key in structure.notebooks.items():
        if penalties.get(name) != marks.penalties.get(name):
            table = api.SubmittedNotebook.__table__
            own = sql.update(table).filter_by(assignment_id=marks.id, notebook_id=key)
            session.execute(own, {"late_submission_penalty": penalties.get(name)})
