"""Where a question's rubric comes from: the gradebook, last year's file, and the master."""

import logging
from dataclasses import replace
from pathlib import Path

import msgspec
from sqlalchemy.orm import Session

from nbcloze.course.assignment import Assignment
from nbcloze.course.questions import MarkedCell
from nbcloze.errors import NbclozeError
from nbcloze.files import digest, encodable, write_whole
from nbcloze.gradebook.answers import QuestionRows, read_applied
from nbcloze.gradebook.rubrics import Item, Rubric, read_rubric, write_rubric
from nbcloze.results import Place

_Rubrics = dict[str, dict[str, Rubric]]  # by notebook and grade id

_HEADER = b"""\
# The marking desk's copy of this assignment's rubrics. Keep it with source/: a new course
# starts from it. It is never released. Change rubrics at the desk, which rewrites this file.
"""


def present_rubric(
    session: Session, assignment: Assignment, cell: MarkedCell, question: QuestionRows
) -> Rubric:
    """It follows the master, but an item that answers have is changed only at the desk."""
    notebook, grade_id = cell.place
    rubric = read_rubric(session, assignment.name, cell.place)
    rubric = rubric or _read_file(assignment).get(notebook, {}).get(grade_id, Rubric())
    in_master = masters_items(cell)
    items = rubric.items
    if dropped := {item.id for item in items if item.from_master} - in_master.keys():
        dropped -= read_applied(session, question)
    known = {*rubric.deleted, *(item.id for item in items)}
    new = (item for item in in_master.values() if item.id not in known)
    return replace(rubric, items=(*(item for item in items if item.id not in dropped), *new))


def masters_items(cell: MarkedCell) -> dict[str, Item]:
    """By id, which follows from the master's own points and words."""
    items = (
        Item(digest(f"{points} {text}".encode(errors="replace"))[:8], points, encodable(text), True)
        for points, text in cell.slot.scheme.items
    )
    return {item.id: item for item in items}


def store_rubric(session: Session, assignment: Assignment, place: Place, rubric: Rubric) -> None:
    """Call it last in a transaction that keeps other writers out, since it writes the file too."""
    if rubric == (read_rubric(session, assignment.name, place) or Rubric()):
        return
    write_rubric(session, assignment.name, place, rubric)
    rubrics = _read_file(assignment)
    rubrics.setdefault(place[0], {})[place[1]] = rubric
    try:
        write_whole(rubric_file(assignment), _HEADER + msgspec.yaml.encode(rubrics))
    except OSError as error:  # marking goes on where source/ is read-only
        logging.getLogger(__name__).warning("The rubric is only in the gradebook: %s", error)


def rubric_file(assignment: Assignment) -> Path:
    """Beside the master's folder, since all that is in it gets released."""
    return assignment.folder("source").with_name(f"{assignment.name}.rubrics.yaml")


def _read_file(assignment: Assignment) -> _Rubrics:
    path = rubric_file(assignment)
    try:
        return msgspec.yaml.decode(path.read_bytes(), type=_Rubrics) if path.is_file() else {}
    except msgspec.DecodeError as error:
        raise NbclozeError(f"{path} cannot be read: {error}. Correct it or delete it.") from None
