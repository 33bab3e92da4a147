"""Marks and comments whose rows are gone for now, as when their cell has left the master."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.gradebook.database import read_facts, write_facts
from nbcloze.gradebook.marks import Place, SubmissionRows, is_same_work
from nbcloze.gradebook.structure import Structure

_KIND = "set aside"

# What is stored for a student: lists of entries under "grades" and "comments".
_Entry = dict[str, Any]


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
    new: dict[str, list[_Entry]] = {
        "grades": [
            {**vars(grade), "place": list(place), "work": work.get(place)}
            for place, grade in marks.grades.items()
            if place in grades and grade.by_staff
        ],
        "comments": [
            {"place": list(place), "text": text}
            for place, text in marks.comments.items()
            if place in comments
        ],
    }
    count = sum(map(len, new.values()))
    if count:
        old = read_facts(session, _KIND, assignment, student).get(student, {})
        joined = {kind: _latest([*old.get(kind, ()), *entries]) for kind, entries in new.items()}
        write_facts(session, _KIND, assignment, {student: joined})
    return count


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
    stored = read_facts(session, _KIND, structure.assignment, student).get(student)
    if not stored:
        return
    grades = {tuple(entry["place"]): entry for entry in stored["grades"]}
    comments = {tuple(entry["place"]): entry for entry in stored["comments"]}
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
        if cell.takes_comment and (entry := comments.pop(place, None)):
            table = api.Comment.__table__
            no_text = sql.func.coalesce(table.c.manual_comment, "") == ""
            query = sql.update(table).filter_by(**row).where(no_text)
            session.execute(query, {"manual_comment": entry["text"]})
    left = {"grades": list(grades.values()), "comments": list(comments.values())}
    write_facts(
        session, _KIND, structure.assignment, {student: left if grades or comments else None}
    )


def _latest(entries: list[_Entry]) -> list[_Entry]:
    return list({tuple(entry["place"]): entry for entry in entries}.values())
