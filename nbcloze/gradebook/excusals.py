"""The students whom staff have excused from an assignment, each with the reason."""

from sqlalchemy.orm import Session

from nbcloze.gradebook.tables import EXCUSAL, read_values, write_values


def read_excusals(session: Session, assignment: str) -> dict[str, str]:
    """A reason may be empty."""
    return read_values(session, EXCUSAL, assignment=assignment)


def write_excusal(session: Session, assignment: str, student: str, reason: str | None) -> None:
    """None takes it back."""
    write_values(session, EXCUSAL, {student: reason}, assignment=assignment)
