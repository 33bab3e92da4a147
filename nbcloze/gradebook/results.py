"""What grading found for one student: written whole, and without touching what staff entered."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.errors import NbclozeError
from nbcloze.gradebook.database import read_facts, write_facts
from nbcloze.gradebook.marks import Place, SubmissionRows, read_marks
from nbcloze.gradebook.set_aside import bring_back
from nbcloze.gradebook.structure import Structure, add_missing_rows, add_submission
from nbcloze.holds import Cause, Hold

FORMAT = 2
COPY = "copy"  # the fact that a student's rows only repeat their group's; see `copies`


@dataclass(frozen=True)
class CellResult:
    """What the grader found for one cell with points."""

    score: float | None  # None leaves it to staff
    attempted: bool
    work: str  # a digest of the student's text that the mark is for
    held: Hold | None = None
    failed: bool = False  # the score does not say so for a test of no points
    accepted: bool = False  # staff ended the hold with `nbcloze resolve`

    @property
    def open_hold(self) -> Hold | None:
        return None if self.accepted else self.held

    @property
    def needs_staff(self) -> bool:
        return self.score is None or self.open_hold is not None


@dataclass(frozen=True)
class SubmissionResult:
    """What the grader found for one submission."""

    fingerprint: str  # of all that went into it
    cells: Mapping[Place, CellResult]
    repairs: Sequence[str] = ()
    typed: Mapping[str, str] = field(default_factory=dict)  # into each blank, for the report
    old_penalties: Mapping[str, float] = field(default_factory=dict)  # see `StudentStatus`

    @property
    def work(self) -> dict[Place, str]:
        return {place: cell.work for place, cell in self.cells.items()}

    def keeping_decisions(self, earlier: "SubmissionResult | None") -> "SubmissionResult":
        """A hold that staff ended stays ended while the work, score and cause are the same."""
        cells = dict(self.cells)
        for place, cell in cells.items():
            accepted = replace(cell, accepted=True)
            if earlier and earlier.cells.get(place) == accepted:
                cells[place] = accepted
        return replace(self, cells=cells)


def read_results(
    session: Session, assignment: str, only: str | None = None
) -> dict[str, SubmissionResult]:
    facts = read_facts(session, "result", assignment, only)
    return {student: _from_json(fact) for student, fact in facts.items()}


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
    write_facts(session, COPY, structure.assignment, {student: None})
    bring_back(session, structure, student, notebooks, result.work)
    marks = read_marks(session, structure, student)[student]
    updates = []
    for place, cell in result.cells.items():
        grade = marks.grades[place]
        new_outcome = None not in (grade.auto, cell.score) and grade.auto != cell.score
        flagged = grade.by_staff and (grade.undecided or place in changed or new_outcome)
        undecided = flagged or (grade.manual is None and cell.needs_staff)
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
    write_facts(session, "result", structure.assignment, {student: _to_json(result)})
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
    cells, table = dict(result.cells), api.Grade.__table__
    for place, cell in result.cells.items():
        if cell.held not in holds:
            continue
        cells[place] = replace(cell, accepted=True)
        grade = marks.grades[place]
        # Formgrader may have stored a mark since these were read.
        unmarked = sql.update(table).filter_by(id=grade.id, manual_score=None)
        if full_marks and grade.undecided:
            session.execute(unmarked.values(manual_score=grade.points, needs_manual_grade=False))
        elif cell.score is not None:
            session.execute(unmarked.values(needs_manual_grade=False))
    write_facts(session, "result", assignment, {student: _to_json(replace(result, cells=cells))})


def outdate_result(
    session: Session, assignment: str, student: str, result: SubmissionResult
) -> None:
    """Have the work graded again, even if its master is put back as it was."""
    write_facts(session, "result", assignment, {student: _to_json(replace(result, fingerprint=""))})


def _to_json(result: SubmissionResult) -> dict[str, Any]:
    cells = [{"place": place, **asdict(cell)} for place, cell in result.cells.items()]
    return {**vars(result), "cells": cells, "format": FORMAT}


def _from_json(fact: dict[str, Any]) -> SubmissionResult:
    if fact["format"] > FORMAT:
        raise NbclozeError("This gradebook was written by a newer nbcloze. Upgrade this one.")
    cells = {
        tuple(cell.pop("place")): CellResult(**cell | {"held": _hold(cell["held"], fact)})
        for cell in fact["cells"]
    }
    penalties = fact.get("old_penalties", {})
    return SubmissionResult(fact["fingerprint"], cells, fact["repairs"], fact["typed"], penalties)


def _hold(stored: Any, fact: dict[str, Any]) -> Hold | None:
    if not stored:
        return None
    if fact["format"] == 1:  # it kept a sentence, and whether to grade again
        return Hold(Cause.MACHINE if fact["retry"] else Cause.UNCLEAR, stored)
    return Hold(Cause(stored["cause"]), stored["subject"])
