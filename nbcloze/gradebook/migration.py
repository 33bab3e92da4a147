"""Moving a gradebook of format 1, which kept everything as JSON in one table, into our tables."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
import sqlalchemy as sql
from sqlalchemy.orm import Session

from nbcloze.errors import NbclozeError
from nbcloze.gradebook import lms_records
from nbcloze.gradebook.lateness import write_extension
from nbcloze.gradebook.results import CellResult, SubmissionResult, write_result_row
from nbcloze.holds import Cause, Hold

AutogradedFolder = Callable[[str, str], Path]  # from an assignment and a student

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


def migrate_format_1(session: Session, autograded: AutogradedFolder) -> None:
    """Fill our tables, which must be there, and drop the old one."""
    for kind, assignment, key, value in session.execute(sql.select(FACTS)):
        try:
            _move_fact(session, kind, assignment, key, value, autograded)
        except ValueError as error:
            where = f" in {assignment}" if assignment else ""
            raise NbclozeError(
                f"The gradebook cannot be upgraded, and is unchanged. The {kind} of {key}{where} "
                f"is not as nbcloze 0.1.0 stores it: {error}. Correct or delete that row of the "
                f"table {FACTS.name}."
            ) from None
    FACTS.drop(session.connection())


def convert_result(old: Format1Result, autograded: Path) -> SubmissionResult:
    """`autograded` is the student's folder of graded notebooks. It may be gone."""
    cause = Cause.MACHINE if old.retry else Cause.UNCLEAR
    cells = {}
    for cell in old.cells:
        hold = Hold(cause, cell.held) if cell.held else None
        cells[cell.place] = CellResult(cell.score, cell.attempted, cell.work, hold)
    return SubmissionResult(old.fingerprint, cells, old.repairs, old.typed)


def _move_fact(
    session: Session, kind: str, assignment: str, key: str, value: Any, autograded: AutogradedFolder
) -> None:
    match kind:
        case "result":
            old = msgspec.convert(value, Format1Result)
            result = convert_result(old, autograded(assignment, key))
            write_result_row(session, assignment, key, result)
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
