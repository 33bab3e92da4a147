"""Keeping an assignment's notebooks and cells in the gradebook in step with its masters."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sql
from nbformat import from_dict
from nbgrader import api, utils
from sqlalchemy.orm import Session

from nbcloze.gradebook.database import Gradebook
from nbcloze.gradebook.marks import read_marks
from nbcloze.gradebook.results import outdate_result, read_results
from nbcloze.gradebook.set_aside import set_aside
from nbcloze.gradebook.structure import Structure, add_missing_rows, read_structure
from nbcloze.master.model import Master, Role

_Key = tuple[Any, str]  # one of nbgrader's classes of cell, and a grade id


def synchronise(
    book: Gradebook, assignment: str, masters: Sequence[Master]
) -> tuple[Structure, list[str]]:
    """Add, change and drop cells, keeping every mark. The list is for staff to read."""
    wanted = {master.name: dict(_cells_of(master)) for master in masters}
    notices = []
    with book.transaction() as session:
        row = session.scalar(sql.select(api.Assignment).filter_by(name=assignment))
        row = row or api.Assignment(assignment, course_id=book.course_id)
        notebooks = {notebook.name: notebook for notebook in row.notebooks}
        before = {(name, key) for name, notebook in notebooks.items() for key in _stored(notebook)}
        after = {(name, key) for name, cells in wanted.items() for key in cells}
        reshaped = before != after or notebooks.keys() != wanted.keys()
        if reshaped and row.submissions and (copy := book.back_up()):
            notices.append(f"The cells of {assignment} changed. The old gradebook is {copy.name}.")

        session.add(row)
        dropped = before - after
        if dropped and (count := _set_entries_aside(session, assignment, dropped)):
            names = ", ".join(sorted({repr(grade_id) for _, (_, grade_id) in dropped}))
            notices.append(
                f"Cells have left {assignment}: {names}. Their manual marks and comments "
                f"({count}) are kept, and come back if the cells do."
            )
        for name, notebook in notebooks.items():
            for key, cell in _stored(notebook).items():
                if (name, key) in dropped:
                    _drop_cell(session, cell)
            if name not in wanted:
                session.execute(
                    sql.delete(api.SubmittedNotebook).filter_by(notebook_id=notebook.id)
                )
                session.execute(sql.delete(api.Notebook).filter_by(id=notebook.id))
        for master in masters:
            notebook = notebooks.get(master.name) or api.Notebook(name=master.name)
            session.add(notebook)
            notebook.assignment = row
            notebook.kernelspec = json.dumps(master.release["metadata"].get("kernelspec", {}))
            _update_cells(session, notebook, wanted[master.name])

        structure = read_structure(session, assignment)
        if reshaped:
            for submission in row.submissions:
                add_missing_rows(session, structure, submission.id)
    return structure, notices


def _cells_of(master: Master) -> Iterator[tuple[_Key, dict[str, Any]]]:
    """The rows that nbgrader itself would store, so that it can take the course back."""
    for cell in master.cells:
        if cell.role is Role.FREE:
            continue
        source = cell.released if cell.role is Role.ANSWER else cell.source
        node = from_dict({**cell.node, "source": source})
        kind = {"cell_type": "code" if cell.kind == "code" else "markdown"}
        checked = {"locked": utils.is_locked(node), "checksum": utils.compute_checksum(node)}
        yield (api.SourceCell, cell.grade_id), {**kind, **checked, "source": source}
        if cell.role is Role.ANSWER:
            yield (api.SolutionCell, cell.grade_id), {}
        if cell.points is not None:
            graded = api.TaskCell if utils.is_task(node) else api.GradeCell
            yield (graded, cell.grade_id), {**kind, "max_score": cell.points}


def _stored(notebook: Any) -> dict[_Key, Any]:
    groups = ("source_cells", "grade_cells", "solution_cells", "task_cells")
    return {(type(cell), cell.name): cell for group in groups for cell in getattr(notebook, group)}


def _update_cells(session: Session, notebook: Any, wanted: dict[_Key, dict[str, Any]]) -> None:
    stored = _stored(notebook)
    for (kind, name), values in wanted.items():
        if not (cell := stored.get((kind, name))):
            session.add(kind(name=name, notebook=notebook, **values))
            continue
        if values.get("max_score") != getattr(cell, "max_score", None):
            # A mark out of the old points needs another look.
            marked = sql.update(api.Grade).filter_by(cell_id=cell.id)
            marked = marked.where(api.Grade.manual_score.is_not(None))
            session.execute(marked.values(needs_manual_grade=True))
        for column, value in values.items():
            setattr(cell, column, value)


def _set_entries_aside(session: Session, assignment: str, dropped: set[tuple[str, _Key]]) -> int:
    """Keep what staff entered in the cells that are about to go. Returns how many entries."""
    grades, comments = set(), set()
    for notebook, (kind, name) in dropped:
        if kind in (api.GradeCell, api.TaskCell):
            grades.add((notebook, name))
        if kind in (api.SolutionCell, api.TaskCell):
            comments.add((notebook, name))
    results, total = read_results(session, assignment), 0
    for student, marks in read_marks(session, read_structure(session, assignment)).items():
        stored = results.get(student)
        work = stored.result.work if stored else {}
        count = set_aside(
            session, assignment, student, marks, work, grades=grades, comments=comments
        )
        if count and stored:
            outdate_result(session, assignment, student)  # grading brings them back
        total += count
    return total


def _drop_cell(session: Session, cell: Any) -> None:
    for table in (api.Grade, api.Comment):
        session.execute(sql.delete(table).filter_by(cell_id=cell.id))
    notebook = cell.notebook
    session.delete(cell)
    session.flush()
    session.expire(notebook)  # or its lists would still hold the cell
