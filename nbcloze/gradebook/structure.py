"""An assignment's notebooks and cells, as the gradebook has them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session


@dataclass(frozen=True)
class CellRow:
    """A grade, solution or task cell. A written answer has a row of each of the first two."""

    id: str
    notebook_id: str
    notebook: str
    name: str
    points: float | None  # None if it takes no grade
    takes_comment: bool


@dataclass(frozen=True)
class Structure:
    """An assignment's rows, which all of its submissions share."""

    assignment: str
    id: str
    notebooks: dict[str, str]  # name: id
    cells: Sequence[CellRow]

    @property
    def points(self) -> float:
        return sum(cell.points or 0 for cell in self.cells)


def read_structure(session: Session, assignment: str) -> Structure:
    """Empty if the assignment has been neither released nor graded."""
    found = session.scalar(sql.select(api.Assignment.id).where(api.Assignment.name == assignment))
    query = sql.select(api.Notebook.id, api.Notebook.name).filter_by(assignment_id=found or "")
    names = {row.id: row.name for row in session.execute(query.order_by(api.Notebook.name))}
    cells = []
    for kind in (api.GradeCell, api.SolutionCell, api.TaskCell):
        points = getattr(kind, "max_score", sql.null())
        rows = sql.select(kind.id, kind.notebook_id, kind.name, points)
        cells += [
            CellRow(key, notebook, names[notebook], name, most, kind is not api.GradeCell)
            for key, notebook, name, most in session.execute(
                rows.where(kind.notebook_id.in_(names))
            )
        ]
    return Structure(assignment, found or "", {name: key for key, name in names.items()}, cells)


def add_submission(
    session: Session, structure: Structure, student: str, at: datetime | None
) -> str:
    """Add the student and their submission if need be, and set its time. Returns its id."""
    if not session.scalar(sql.select(api.Student.id).filter_by(id=student)):
        session.execute(sql.insert(api.Student.__table__), {"id": student})
    table = api.SubmittedAssignment.__table__
    whose = {"assignment_id": structure.id, "student_id": student}
    if key := session.scalar(sql.select(table.c.id).filter_by(**whose)):
        session.execute(sql.update(table).filter_by(id=key), {"timestamp": at})
    else:
        key = api.new_uuid()
        session.execute(sql.insert(table), {**whose, "id": key, "timestamp": at})
    return str(key)


def add_missing_rows(session: Session, structure: Structure, submission: str) -> dict[str, str]:
    """Give a submission the row for each notebook, grade and comment that formgrader expects.

    Returns the id of each of its notebooks, by the id of the master's.
    """
    # Here and elsewhere, naming the notebooks or cells lets the query use nbgrader's indexes.
    table = api.SubmittedNotebook.__table__
    query = sql.select(table.c.notebook_id, table.c.id).filter_by(assignment_id=submission)
    query = query.where(table.c.notebook_id.in_(structure.notebooks.values()))
    own = {row.notebook_id: row.id for row in session.execute(query)}
    for notebook in set(structure.notebooks.values()) - own.keys():
        own[notebook] = api.new_uuid()
        row = {"id": own[notebook], "notebook_id": notebook, "assignment_id": submission}
        session.execute(sql.insert(table), row)

    for table, cells in (
        (api.Grade.__table__, [cell for cell in structure.cells if cell.points is not None]),
        (api.Comment.__table__, [cell for cell in structure.cells if cell.takes_comment]),
    ):
        ours = table.c.cell_id.in_(c.id for c in cells), table.c.notebook_id.in_(own.values())
        present = set(session.scalars(sql.select(table.c.cell_id).where(*ours)))
        missing = [cell for cell in cells if cell.id not in present]
        if rows := [{"cell_id": cell.id, "notebook_id": own[cell.notebook_id]} for cell in missing]:
            session.execute(sql.insert(table), rows)
    return own
