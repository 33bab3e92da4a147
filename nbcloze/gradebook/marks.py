"""Reading a class's marks in a few queries. nbgrader's own totals take time squared."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.gradebook.structure import Structure
from nbcloze.gradebook.tables import TEST_COMMENT, read_cell_rows
from nbcloze.results import Place

_SUBMISSION = api.SubmittedAssignment.__table__
_NOTEBOOK = api.SubmittedNotebook.__table__


@dataclass(frozen=True)
class GradeRow:
    """One student's row for one cell with points."""

    id: str
    points: float
    auto: float | None
    manual: float | None
    extra: float | None
    undecided: bool  # nbgrader's "needs manual grade"

    @property
    def by_staff(self) -> bool:
        return self.manual is not None or bool(self.extra)

    @property
    def score(self) -> float:
        decided = self.auto if self.manual is None else self.manual
        return 0 if decided is None else decided + (self.extra or 0)


@dataclass
class SubmissionRows:
    """The scores, comments and penalties that nbgrader's tables have for one submission."""

    id: str
    timestamp: datetime | None
    extension: timedelta | None
    grades: dict[Place, GradeRow] = field(default_factory=dict)
    comments: dict[Place, str] = field(default_factory=dict)  # by staff
    penalties: dict[str, float] = field(default_factory=dict)  # by notebook

    def earned(self) -> dict[str, float]:
        """By notebook, before any penalty."""
        totals: dict[str, float] = defaultdict(float)
        for (notebook, _), grade in self.grades.items():
            totals[notebook] += grade.score
        return totals


def is_same_work(earlier: str, present: str) -> bool:
    """Compare two digests of work. An upgraded result has only the half that ignores spacing."""
    return present.startswith(earlier)


def read_marks(
    session: Session, structure: Structure, only: str | None = None
) -> dict[str, SubmissionRows]:
    """By student."""
    chosen = [_SUBMISSION.c.assignment_id == structure.id]
    if only is not None:
        chosen.append(_SUBMISSION.c.student_id == only)

    def rows(*columns: Any, where: Any = ()) -> Any:
        return session.execute(
            sql.select(_SUBMISSION.c.student_id, *columns).where(*chosen, *where)
        )

    submissions = rows(_SUBMISSION.c.id, _SUBMISSION.c.timestamp, _SUBMISSION.c.extension)
    marks = {student: SubmissionRows(*values) for student, *values in submissions}

    names = {key: name for name, key in structure.notebooks.items()}
    chosen += [_NOTEBOOK.c.assignment_id == _SUBMISSION.c.id, _NOTEBOOK.c.notebook_id.in_(names)]
    for student, key, penalty in rows(_NOTEBOOK.c.notebook_id, _NOTEBOOK.c.late_submission_penalty):
        if penalty:
            marks[student].penalties[names[key]] = penalty

    cells = {cell.id: cell for cell in structure.cells}
    grade = api.Grade.__table__.c
    scores = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
    joined = [grade.notebook_id == _NOTEBOOK.c.id, grade.cell_id.in_(cells)]
    for student, key, own, *values in rows(grade.cell_id, grade.id, *scores, where=joined):
        cell = cells[key]
        marks[student].grades[cell.notebook, cell.name] = GradeRow(own, cell.points or 0, *values)

    comment = api.Comment.__table__.c
    joined = [comment.notebook_id == _NOTEBOOK.c.id, comment.cell_id.in_(cells)]
    written = [*joined, comment.manual_comment != ""]
    for student, key, text in rows(comment.cell_id, comment.manual_comment, where=written):
        marks[student].comments[cells[key].notebook, cells[key].name] = text
    for student, texts in read_cell_rows(session, TEST_COMMENT, structure.assignment, only).items():
        if own := marks.get(student):
            own.comments |= {at: row["text"] for at, row in texts.items() if at in own.grades}
    return marks
