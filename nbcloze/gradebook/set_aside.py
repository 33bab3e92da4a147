"""Marks and comments whose rows are gone for now, as when their cell has left the master."""

from collections.abc import Collection, Mapping

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.gradebook.marks import SubmissionRows, is_same_work
from nbcloze.gradebook.structure import Structure
from nbcloze.gradebook.tables import (
    SET_ASIDE_COMMENT,
    SET_ASIDE_GRADE,
    read_cell_rows,
    write_cell_rows,
)
from nbcloze.results import Place


def set_aside(
    session: Session,
    assignment: str,
    student: str,
    marks: SubmissionRows,
    work: Mapping[Place, str],
    *,
    grades: Collection[Place],
    comments: Collection[Place],
) -> int:
    """Keep what staff entered in these places, and a digest of the `work` that they judged.

    Returns the number of entries.
    """
    grade_rows = {
        place: {
            "points": grade.points,
            "auto": grade.auto,
            "manual": grade.manual,
            "extra": grade.extra,
            "undecided": grade.undecided,
            "work": work.get(place),
        }
        for place, grade in marks.grades.items()
        if place in grades and grade.by_staff
    }
    comment_rows = {at: {"text": text} for at, text in marks.comments.items() if at in comments}
    write_cell_rows(session, SET_ASIDE_GRADE, assignment, student, grade_rows)
    write_cell_rows(session, SET_ASIDE_COMMENT, assignment, student, comment_rows)
    return len(grade_rows) + len(comment_rows)


def read_set_aside(session: Session, assignment: str, only: str | None = None) -> set[str]:
    """The students who have a mark or a comment set aside."""
    grades = read_cell_rows(session, SET_ASIDE_GRADE, assignment, only)
    comments = read_cell_rows(session, SET_ASIDE_COMMENT, assignment, only)
    return {*grades, *comments}


def bring_back(
    session: Session,
    structure: Structure,
    student: str,
    notebooks: Mapping[str, str],
    work: Mapping[Place, str],
) -> None:
    """Restore each entry whose cell is there again, unless staff have entered a newer one.

    `notebooks` is from `add_missing_rows`, and `work` has the digests of the present work.
    """
    assignment = structure.assignment
    grades = read_cell_rows(session, SET_ASIDE_GRADE, assignment, student).get(student, {})
    comments = read_cell_rows(session, SET_ASIDE_COMMENT, assignment, student).get(student, {})
    for cell in structure.cells:
        place = cell.notebook, cell.name
        row = {"cell_id": cell.id, "notebook_id": notebooks[cell.notebook_id]}
        if cell.points is not None and (entry := grades.pop(place, None)):
            same_work = entry["work"] and is_same_work(entry["work"], work[place])
            stands = same_work and entry["points"] == cell.points and not entry["undecided"]
            values = {
                "auto_score": entry["auto"],  # so that a change in a test's outcome is noticed
                "manual_score": entry["manual"],
                "extra_credit": entry["extra"],
                "needs_manual_grade": not stands,
            }
            empty = {"manual_score": None, "extra_credit": None}
            session.execute(sql.update(api.Grade.__table__).filter_by(**row, **empty), values)
            write_cell_rows(session, SET_ASIDE_GRADE, assignment, student, {place: None})
        if cell.takes_comment and (entry := comments.pop(place, None)):
            table = api.Comment.__table__
            no_text = sql.func.coalesce(table.c.manual_comment, "") == ""
            query = sql.update(table).filter_by(**row).where(no_text)
            session.execute(query, {"manual_comment": entry["text"]})
            write_cell_rows(session, SET_ASIDE_COMMENT, assignment, student, {place: None})
