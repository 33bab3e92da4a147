"""Who is in the course."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.gradebook.book import write_facts


@dataclass(frozen=True)
class Student:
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
    write_facts(session, "result", assignment, {student: None})
