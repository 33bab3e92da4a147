"""Moving a gradebook of format 1, which kept everything as JSON in one table, into our tables."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import msgspec
import sqlalchemy as sql
from sqlalchemy.orm import Session

from nbcloze.errors import NbclozeError
from nbcloze.gradebook import lms_records
from nbcloze.gradebook.lateness import write_extension
from nbcloze.gradebook.results import StoredResult, write_result_row
from nbcloze.results import SubmissionResult

FACTS = sql.Table(
    "nbcloze_fact",
    sql.MetaData(),
    sql.Column("kind", sql.String(32), primary_key=True),
    sql.Column("assignment", sql.String(128), primary_key=True),  # empty for the whole course
    sql.Column("student", sql.String(128), primary_key=True),  # or an LMS, or an assignment
    sql.Column("value", sql.JSON, nullable=False),
)


@dataclass(frozen=True)
class Format1Cell:
    """What format 1 stored for one cell with points."""

    place: tuple[str, str]
    score: float | None
    attempted: bool
    work: str
    held: str  # a sentence, or empty


@dataclass(frozen=True)
class Format1Result:
    """What format 1 stored for one submission."""

    format: Literal[1]
    fingerprint: str
    cells: list[Format1Cell]
    repairs: list[str]
    typed: dict[str, str]
    retry: bool  # it is held by a fault that may pass by itself


# Part of a result lay in the course's folders. It is given the assignment and the student too.
ConvertResult = Callable[[Format1Result, str, str], SubmissionResult]


def migrate_format_1(session: Session, convert: ConvertResult) -> None:
    """Fill our tables, which must be there, and drop the old one."""
    for kind, assignment, key, value in session.execute(sql.select(FACTS)):
        try:
            _move_fact(session, kind, assignment, key, value, convert)
        except ValueError as error:
            where = f" in {assignment}" if assignment else ""
            raise NbclozeError(
                f"The gradebook cannot be upgraded, and is unchanged. The {kind} of {key}{where} "
                f"is not as nbcloze 0.1.0 stores it: {error}. Correct or delete that row of the "
                f"table {FACTS.name}."
            ) from None
    FACTS.drop(session.connection())


def _move_fact(
    session: Session, kind: str, assignment: str, key: str, value: Any, convert: ConvertResult
) -> None:
    match kind:
        case "result":
            old = msgspec.convert(value, Format1Result)
            stored = StoredResult(old.fingerprint, convert(old, assignment, key))
            write_result_row(session, assignment, key, stored)
        case "extension":
            write_extension(session, assignment, key, msgspec.convert(value, datetime))
        case "receipt":
            receipt = msgspec.convert(value, lms_records.ReceiptRow)
            lms_records.write_receipts(session, assignment, {key: receipt})
        case "identity":
            identity = msgspec.convert(value, lms_records.Identity)
            lms_records.write_identities(session, {key: identity})
        case "participant":
            lms_records.write_participants(session, assignment, {key: msgspec.convert(value, str)})
        case "roster":
            sheet = msgspec.convert(value, str)
            lms_records.write_rosters(session, assignment or None, {key: sheet})
        case "canvas column":
            lms_records.write_export_column(session, "Canvas", key, msgspec.convert(value, str))
        case _:
            raise ValueError("there is no such kind of record")
