"""What grading found for one student: written whole, and without touching what staff entered."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec
import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.files import digest
from nbcloze.gradebook.accepted_holds import accept_holds, keep_accepted
from nbcloze.gradebook.marks import SubmissionRows, read_marks
from nbcloze.gradebook.set_aside import bring_back
from nbcloze.gradebook.structure import Structure, add_missing_rows, add_submission
from nbcloze.gradebook.tables import GROUP_COPY, RESULT, delete_student, read_rows, write_rows
from nbcloze.results import Hold, Place, SubmissionResult


@dataclass(frozen=True)
class StoredResult:
    """A result, with the fingerprint of all that went into it."""

    fingerprint: str
    result: SubmissionResult


def read_results(
    session: Session, assignment: str, only: str | None = None
) -> dict[str, StoredResult]:
    return {
        student: StoredResult(
            row["fingerprint"], msgspec.convert(json.loads(row["result"]), SubmissionResult)
        )
        for student, row in read_rows(session, RESULT, only, assignment=assignment).items()
    }


def write_result_row(session: Session, assignment: str, student: str, stored: StoredResult) -> None:
    """The result alone. `write_result` also brings nbgrader's rows into line with it."""
    text = json.dumps(msgspec.to_builtins(stored.result))  # a file's name may not be UTF-8
    row = {"fingerprint": stored.fingerprint, "result": text}
    write_rows(session, RESULT, {student: row}, assignment=assignment)


def write_result(
    session: Session,
    structure: Structure,
    student: str,
    stored: StoredResult,
    *,
    timestamp: datetime | None,
    changed: set[Place],
) -> SubmissionRows:
    """`changed` are the cells whose work is not what staff may have marked."""
    result = stored.result
    submission = add_submission(session, structure, student, timestamp)
    notebooks = add_missing_rows(session, structure, submission)
    delete_student(session, GROUP_COPY, structure.assignment, student)
    accepted = keep_accepted(session, structure.assignment, student, _hold_digests(result))
    bring_back(session, structure, student, notebooks, result.work)
    marks = read_marks(session, structure, student)[student]
    updates = []
    for place, cell in result.verdicts.items():
        grade = marks.grades[place]
        new_outcome = None not in (grade.auto, cell.score) and grade.auto != cell.score
        flagged = grade.by_staff and (grade.undecided or place in changed or new_outcome)
        is_held = bool(cell.holds) and place not in accepted
        needs_staff = cell.score is None or is_held
        undecided = flagged or (grade.manual is None and needs_staff)
        auto = None if cell.score is None else float(cell.score)  # as it will be read back
        marks.grades[place] = replace(grade, auto=auto, undecided=undecided)
        updates.append({"key": grade.id, "auto_score": cell.score, "needs_manual_grade": undecided})
    table = api.Grade.__table__
    if updates:
        session.execute(sql.update(table).where(table.c.id == sql.bindparam("key")), updates)

    table = api.Comment.__table__
    empty = {place for place, cell in result.verdicts.items() if not (cell.attempted or cell.holds)}
    cells = [cell for cell in structure.cells if cell.takes_comment]
    unanswered = table.c.cell_id.in_(c.id for c in cells if (c.notebook, c.name) in empty)
    own = table.c.cell_id.in_(c.id for c in cells), table.c.notebook_id.in_(notebooks.values())
    remark = sql.case((unanswered, "No response."), else_=None)
    session.execute(sql.update(table).where(*own).values(auto_comment=remark))
    write_result_row(session, structure.assignment, student, stored)
    return marks


def accept_scores(
    session: Session,
    assignment: str,
    student: str,
    result: SubmissionResult,
    marks: SubmissionRows,
    holds: Collection[Hold],
    *,
    full_marks: bool,
) -> None:
    """End these holds. Written answers still await their marks, unless given `full_marks`."""
    ended = {at: v for at, v in result.verdicts.items() if not set(v.holds).isdisjoint(holds)}
    table = api.Grade.__table__
    for place, cell in ended.items():
        grade = marks.grades[place]
        # Formgrader may have stored a mark since these were read.
        unmarked = sql.update(table).filter_by(id=grade.id, manual_score=None)
        if full_marks and grade.undecided:
            session.execute(unmarked.values(manual_score=grade.points, needs_manual_grade=False))
        elif cell.score is not None:
            session.execute(unmarked.values(needs_manual_grade=False))
    digests = _hold_digests(result)
    accept_holds(session, assignment, student, {place: digests[place] for place in ended})


def outdate_result(session: Session, assignment: str, student: str) -> None:
    """Have the work graded again, even if its master is put back as it was."""
    own = sql.update(RESULT).filter_by(assignment=assignment, student=student)
    session.execute(own.values(fingerprint=""))


def _hold_digests(result: SubmissionResult) -> dict[Place, str]:
    """A hold that staff ended stays ended while its cell's work, score and hold are the same."""
    return {
        place: digest(json.dumps([v.work, float(v.earned), msgspec.to_builtins(v.holds)]).encode())
        for place, v in result.verdicts.items()
        if v.holds
    }
