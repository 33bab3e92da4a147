"""The holds that staff have ended with `nbcloze resolve`, each with a digest of what they saw."""

from collections.abc import Mapping

from sqlalchemy.orm import Session

from nbcloze.gradebook.tables import ACCEPTED_HOLD, read_cell_rows, write_cell_rows
from nbcloze.results import Place


def read_accepted(
    session: Session, assignment: str, only: str | None = None
) -> dict[str, set[Place]]:
    """By student, the cells of the stored result whose holds have ended."""
    rows = read_cell_rows(session, ACCEPTED_HOLD, assignment, only)
    return {student: set(cells) for student, cells in rows.items()}


def accept_holds(
    session: Session, assignment: str, student: str, digests: Mapping[Place, str]
) -> None:
    rows = {place: {"digest": digest} for place, digest in digests.items()}
    write_cell_rows(session, ACCEPTED_HOLD, assignment, student, rows)


def keep_accepted(
    session: Session, assignment: str, student: str, digests: Mapping[Place, str]
) -> set[Place]:
    """Forget each decision whose digest is not among a new result's. Returns those that stand."""
    stored = read_cell_rows(session, ACCEPTED_HOLD, assignment, student).get(student, {})
    lapsed = {place for place, row in stored.items() if row["digest"] != digests.get(place)}
    write_cell_rows(session, ACCEPTED_HOLD, assignment, student, dict.fromkeys(lapsed))
    return stored.keys() - lapsed
