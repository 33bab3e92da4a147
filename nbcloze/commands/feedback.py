"""Each student's page: their graded notebook, with the gradebook's marks and comments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nbcloze.course.graded_folder import STAMP, read_page_source, stamp_in
from nbcloze.course.status import State, StudentStatus
from nbcloze.files import digest, write_whole
from nbcloze.gradebook.marks import Place
from nbcloze.grading.grader import unread_work
from nbcloze.grading.judging import Miss
from nbcloze.master.model import Node
from nbcloze.progress import SILENT, Progress
from nbcloze.render.model import Cell, CellScore, Outcome, Page, PartScore, combined
from nbcloze.render.page import render_page

_UNREAD = "*Your answer is not shown: the grader found no notebook of yours that it could read.*"


def update_feedback(class_: Sequence[StudentStatus], progress: Progress = SILENT) -> None:
    """Write again the pages that a mark, a comment or an extension has outdated."""
    for each in class_:
        folder = each.assignment.folder("feedback", each.student.id)
        if each.state is State.ABSENT and stamp_in(folder):
            each.assignment.keep_attempt("feedback", each.student.id)  # as of a former group
    if stale := [each for each in class_ if each.is_current and not _is_fresh(each)]:
        for each in progress.track(stale, len(stale), "Writing feedback"):
            write_feedback(each, {n: read_graded(each, n) for n in each.structure.notebooks})


def write_feedback(status: StudentStatus, notebooks: Mapping[str, Node]) -> None:
    folder = status.assignment.folder("feedback", status.student.id)
    (folder / STAMP).unlink(missing_ok=True)
    for name, notebook in notebooks.items():
        write_whole(folder / f"{name}.html", page_html(status, name, notebook))
    for name, path in status.submission.receipts.items() if status.submission else ():
        write_whole(folder / name, path.read_bytes())
    write_whole(folder / STAMP, _stamp(status))


def read_graded(status: StudentStatus, name: str) -> Node:
    """The notebook as it was graded, whatever staff have tried out in it since."""
    return read_page_source(status.assignment.folder("autograded", status.holder), name)


def page_html(status: StudentStatus, name: str, notebook: Node) -> str:
    assert status.marks
    nodes = [cell for cell in notebook["cells"] if "nbcloze" in cell["metadata"]]
    cells = [_cell(status, (name, _grade_id(node)), node) for node in nodes]
    if _is_unread(status, name):
        cells = [_without_stub(cell) if cell.by_student else cell for cell in cells]
    penalty = status.penalty.by_notebook.get(name, 0)
    held = "; ".join(map(str, status.held_in(name)))
    page = Page(
        assignment=status.assignment.name,
        notebook=name,
        student=status.student.name,
        score=status.marks.earned()[name] - penalty,
        points=sum(cell.mark.points for cell in cells if cell.mark),
        parts=list(_parts(notebook["metadata"]["nbcloze"]["parts"], nodes, cells)),
        cells=cells,
        penalty=penalty,
        penalty_reason=status.penalty.reason,
        repairs=notebook["metadata"]["nbcloze"]["repairs"],
        held=held and f"The reason: {held}.",
    )
    return render_page(page)


def outcome_of(status: StudentStatus, place: Place) -> Outcome:
    assert status.marks and status.result
    grade = status.marks.grades[place]
    if grade.undecided:
        return Outcome.AWAITING
    cell = status.result.cells[place]
    failed = grade.manual is None and (cell.failed or not cell.attempted)
    if grade.score >= grade.points and not failed:
        return Outcome.PASSED
    if grade.score > 0:
        return Outcome.PARTLY
    return Outcome.WRONG if cell.attempted else Outcome.NOT_ATTEMPTED


def _cell(status: StudentStatus, place: Place, node: Node) -> Cell:
    assert status.marks
    ours, mark = node["metadata"]["nbcloze"], None
    if grade := status.marks.grades.get(place):
        overruled = grade.manual is not None and grade.score >= grade.points
        misses = [] if overruled else ours.get("verdict", {}).get("misses", [])
        outcome = outcome_of(status, place)
        by_staff = grade.manual is not None
        mark = CellScore(grade.score, grade.points, outcome, [Miss(**m) for m in misses], by_staff)
    notes = list(ours.get("notes", ()))
    if (hold := status.open_cells.get(place)) and not hold.hides_score:
        mark = mark and replace(mark, misses=())
        notes.append(f"Staff will decide on this part of your work: {hold}.")
    return Cell(
        kind=node["cell_type"],
        source=ours.get("shown", node["source"]),
        outputs=node.get("outputs", ()),
        attachments=node.get("attachments", {}),
        by_student=ours["by_student"],
        mark=mark,
        comment=status.marks.comments.get(place, ""),
        notes=notes,
    )


def _is_unread(status: StudentStatus, name: str) -> bool:
    """Whether the release stands in for the student's notebook."""
    assert status.result and status.submission
    work = {each for (notebook, _), each in status.result.work.items() if notebook == name}
    return work == {unread_work(status.submission)}


def _without_stub(cell: Cell) -> Cell:
    return replace(cell, kind="markdown", source=_UNREAD, by_student=False)


def _parts(
    parts: Sequence[Any], nodes: Sequence[Node], cells: Sequence[Cell]
) -> Iterator[PartScore]:
    places = {node["id"]: at for at, node in enumerate(nodes)}
    for part in parts:
        inside = [at for at, node in enumerate(nodes) if _grade_id(node) in part["cells"]]
        marks = [mark for at in inside if (mark := cells[at].mark)]
        verdicts = [nodes[at]["metadata"]["nbcloze"].get("verdict", {}) for at in inside]
        yield PartScore(
            name=part["name"],
            first_cell=places.get(part["start"], 0),
            score=sum(mark.score for mark in marks),
            points=sum(mark.points for mark in marks),
            outcome=combined(mark.outcome for mark in marks),
            marked_alone=any(verdict.get("alone") for verdict in verdicts),
        )


def _grade_id(node: Node) -> str:
    return str(node["metadata"].get("nbgrader", {}).get("grade_id", ""))


def _stamp(status: StudentStatus) -> str:
    assert status.marks and status.result
    marks = sorted(status.marks.grades.items()), sorted(status.marks.comments.items())
    shown = status.result.fingerprint, status.student.name, marks, status.penalty
    return digest(repr((shown, status.holds)).encode(errors="replace"))


def _is_fresh(status: StudentStatus) -> bool:
    folder = status.assignment.folder("feedback", status.student.id)
    pages = (f"{name}.html" for name in status.structure.notebooks)
    return stamp_in(folder, pages) == _stamp(status)
