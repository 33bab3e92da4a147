"""What grading found for one student: written whole, and without touching what staff entered."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.files import digest
from nbcloze.gradebook.accepted_holds import accept_holds, keep_accepted
from nbcloze.gradebook.marks import Place, SubmissionRows, read_marks
from nbcloze.gradebook.set_aside import bring_back
from nbcloze.gradebook.structure import Structure, add_missing_rows, add_submission
from nbcloze.gradebook.tables import GROUP_COPY, RESULT, delete_student, read_rows, write_rows
from nbcloze.holds import Cause, Hold


@dataclass(frozen=True)
class CellResult:
    """What the grader found for one cell with points."""

    score: float | None  # None leaves it to staff
    attempted: bool
    work: str  # a digest of the student's text that the mark is for
    held: Hold | None = None
    failed: bool = False  # the score does not say so for a test of no points


@dataclass(frozen=True)
class SubmissionResult:
    """What the grader found for one submission."""

    fingerprint: str  # of all that went into it
    cells: Mapping[Place, CellResult]
    repairs: Sequence[str] = ()
    typed: Mapping[str, str] = field(default_factory=dict)  # into each blank, for the report

    @property
    def work(self) -> dict[Place, str]:
        return {place: cell.work for place, cell in self.cells.items()}


def read_results(
    session: Session, assignment: str, only: str | None = None
) -> dict[str, SubmissionResult]:
    rows = read_rows(session, RESULT, only, assignment=assignment)
    return {student: _from_json(row["result"], row["fingerprint"]) for student, row in rows.items()}


def write_result_row(
    session: Session, assignment: str, student: str, result: SubmissionResult
) -> None:
    """The result alone. `write_result` also brings nbgrader's rows into line with it."""
    row = {"fingerprint": result.fingerprint, "result": _to_json(result)}
    write_rows(session, RESULT, {student: row}, assignment=assignment)


def write_result(
    session: Session,
    structure: Structure,
    student: str,
    result: SubmissionResult,
    *,
    timestamp: datetime | None,
    changed: set[Place],
) -> SubmissionRows:
    """`changed` are the cells whose work is not what staff may have marked."""
    submission = add_submission(session, structure, student, timestamp)
    notebooks = add_missing_rows(session, structure, submission)
    delete_student(session, GROUP_COPY, structure.assignment, student)
    accepted = keep_accepted(session, structure.assignment, student, _hold_digests(result))
    bring_back(session, structure, student, notebooks, result.work)
    marks = read_marks(session, structure, student)[student]
    updates = []
    for place, cell in result.cells.items():
        grade = marks.grades[place]
        new_outcome = None not in (grade.auto, cell.score) and grade.auto != cell.score
        flagged = grade.by_staff and (grade.undecided or place in changed or new_outcome)
        is_held = cell.held is not None and place not in accepted
        needs_staff = cell.score is None or is_held
        undecided = flagged or (grade.manual is None and needs_staff)
        auto = None if cell.score is None else float(cell.score)  # as it will be read back
        marks.grades[place] = replace(grade, auto=auto, undecided=undecided)
        updates.append({"key": grade.id, "auto_score": cell.score, "needs_manual_grade": undecided})
    table = api.Grade.__table__
    if updates:
        session.execute(sql.update(table).where(table.c.id == sql.bindparam("key")), updates)

    table = api.Comment.__table__
    empty = {place for place, cell in result.cells.items() if not (cell.attempted or cell.held)}
    cells = [cell for cell in structure.cells if cell.takes_comment]
    unanswered = table.c.cell_id.in_(c.id for c in cells if (c.notebook, c.name) in empty)
    own = table.c.cell_id.in_(c.id for c in cells), table.c.notebook_id.in_(notebooks.values())
    remark = sql.case((unanswered, "No response."), else_=None)
    session.execute(sql.update(table).where(*own).values(auto_comment=remark))
    write_result_row(session, structure.assignment, student, result)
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
    ended = {place: cell for place, cell in result.cells.items() if cell.held in holds}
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
    digests = {}
    for place, cell in result.cells.items():
        if cell.held:
            score = None if cell.score is None else float(cell.score)
            judged = cell.work, score, cell.held.cause, cell.held.subject
            digests[place] = digest(json.dumps(judged).encode())
    return digests


def _to_json(result: SubmissionResult) -> str:
    cells = [{"place": place, **asdict(cell)} for place, cell in result.cells.items()]
    return json.dumps({"cells": cells, "repairs": result.repairs, "typed": result.typed})


def _from_json(text: str, fingerprint: str) -> SubmissionResult:
    stored, cells = json.loads(text), {}
    for cell in stored["cells"]:
        place, held = tuple(cell.pop("place")), cell.pop("held")
        hold = Hold(Cause(held["cause"]), held["subject"]) if held else None
        cells[place] = CellResult(**cell, held=hold)
    return SubmissionResult(fingerprint, cells, stored["repairs"], stored["typed"])
