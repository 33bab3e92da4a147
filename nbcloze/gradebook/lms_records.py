"""What is remembered of an LMS: who is who, what was collected, its rosters and its columns.

Each `write_` function that takes a mapping sets only those keys, and None removes one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy.orm import Session

from nbcloze.gradebook import tables
from nbcloze.gradebook.tables import read_rows, read_values, write_rows, write_values


@dataclass(frozen=True)
class Identity:
    """The ids and spellings that LMS files have given for one student."""

    login: str = ""
    number: str = ""
    user: str = ""
    lms: str = ""
    folder: str = ""
    run_together: str = ""
    anonymous: bool = False


@dataclass(frozen=True)
class ReceiptRow:
    """The collected work that is in a student's folder, and how to answer it in the LMS."""

    content: str = ""  # a digest
    timestamp: str = ""
    serial: int = 0
    modified: Sequence[int] = ()
    late: bool = False
    participant: str = ""
    lms: str = ""
    address: str = ""  # how a feedback file's name must begin
    upload: str = ""  # the name of the file at that address
    reaches_group: bool = False  # the LMS hands what is sent there to every member
    group: str = ""  # for which it was handed in
    seen: Sequence[Sequence[str]] = ()  # the content and timestamp of each attempt that was stored
    pending: bool = False  # the files may not be in place yet


def read_identities(session: Session) -> dict[str, Identity]:
    rows = read_rows(session, tables.IDENTITY)
    return {student: Identity(**row) for student, row in rows.items()}


def write_identities(session: Session, identities: Mapping[str, Identity | None]) -> None:
    rows = {student: asdict(each) if each else None for student, each in identities.items()}
    write_rows(session, tables.IDENTITY, rows)


def read_participants(session: Session, assignment: str) -> dict[str, str]:
    """By student, the id that the LMS gives them in this assignment alone."""
    return read_values(session, tables.PARTICIPANT, assignment=assignment)


def write_participants(session: Session, assignment: str, ids: Mapping[str, str | None]) -> None:
    write_values(session, tables.PARTICIPANT, ids, assignment=assignment)


def read_teams(session: Session, assignment: str) -> dict[str, str]:
    """By student, their group's name. Gradescope's groups are named by their submissions."""
    return read_values(session, tables.TEAM, assignment=assignment)


def write_teams(session: Session, assignment: str, teams: Mapping[str, str | None]) -> None:
    write_values(session, tables.TEAM, teams, assignment=assignment)


def read_receipt_rows(
    session: Session, assignment: str, only: str | None = None
) -> dict[str, ReceiptRow]:
    rows = read_rows(session, tables.RECEIPT, only, assignment=assignment)
    return {student: ReceiptRow(**row) for student, row in rows.items()}


def write_receipts(
    session: Session, assignment: str, receipts: Mapping[str, ReceiptRow | None]
) -> None:
    rows = {student: asdict(each) if each else None for student, each in receipts.items()}
    write_rows(session, tables.RECEIPT, rows, assignment=assignment)


def read_rosters(session: Session, assignment: str | None) -> dict[str, str]:
    """By LMS, the sheet that came with an assignment. With None, the course's newest."""
    if assignment is None:
        return read_values(session, tables.COURSE_ROSTER)
    return read_values(session, tables.ASSIGNMENT_ROSTER, assignment=assignment)


def write_rosters(
    session: Session, assignment: str | None, sheets: Mapping[str, str | None]
) -> None:
    if assignment is None:
        write_values(session, tables.COURSE_ROSTER, sheets)
    else:
        write_values(session, tables.ASSIGNMENT_ROSTER, sheets, assignment=assignment)


def read_export_columns(session: Session, lms: str) -> dict[str, str]:
    """By assignment, the title of its column in the LMS's gradebook."""
    return read_values(session, tables.EXPORT_COLUMN, lms=lms)


def write_export_column(session: Session, lms: str, assignment: str, title: str) -> None:
    write_values(session, tables.EXPORT_COLUMN, {assignment: title}, lms=lms)
