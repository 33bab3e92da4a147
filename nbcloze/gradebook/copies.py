"""Copies of a group's scores in each member's rows, for `nbgrader export` and its plugins.

We never read a score from them. Formgrader does not offer them, as they have no graded notebook.
"""

from collections.abc import Mapping

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.files import digest
from nbcloze.gradebook.lateness import write_penalties
from nbcloze.gradebook.marks import SubmissionRows, read_marks
from nbcloze.gradebook.results import read_results
from nbcloze.gradebook.set_aside import set_aside
from nbcloze.gradebook.structure import Structure, add_missing_rows, add_submission
from nbcloze.gradebook.tables import GROUP_COPY, read_values, write_values


def read_copies(session: Session, assignment: str, only: str | None = None) -> dict[str, str]:
    """The `copy_digest` of each student whose rows only repeat their group's."""
    return read_values(session, GROUP_COPY, only, assignment=assignment)


def copy_digest(marks: SubmissionRows, penalties: Mapping[str, float]) -> str:
    """Equal for as long as a copy of these is up to date."""
    copied = marks.timestamp, sorted(marks.grades.items()), sorted(penalties.items())
    return digest(repr(copied).encode(errors="replace"))


def write_copy(
    session: Session,
    structure: Structure,
    member: str,
    marks: SubmissionRows,
    penalties: Mapping[str, float],
) -> None:
    """`marks` are the holder's. Those on the member's own earlier work are set aside."""
    submission = add_submission(session, structure, member, marks.timestamp)
    notebooks = add_missing_rows(session, structure, submission)
    own = read_marks(session, structure, member)[member]
    stored = read_results(session, structure.assignment, member).get(member)
    work = stored.result.work if stored else {}
    set_aside(
        session, structure.assignment, member, own, work, grades=own.grades, comments=own.comments
    )

    table = api.Grade.__table__
    cleared = sql.update(table).values(manual_score=None, extra_credit=None)
    rows = [
        {"key": own.grades[at].id, "auto_score": grade.score, "needs_manual_grade": grade.undecided}
        for at, grade in marks.grades.items()
    ]
    if rows:
        session.execute(cleared.where(table.c.id == sql.bindparam("key")), rows)
    if own.comments:
        table = api.Comment.__table__
        theirs = sql.update(table).where(table.c.notebook_id.in_(notebooks.values()))
        session.execute(theirs.values(manual_comment=None))
    write_penalties(session, structure, own, penalties)
    digests = {member: copy_digest(marks, penalties)}
    write_values(session, GROUP_COPY, digests, assignment=structure.assignment)
