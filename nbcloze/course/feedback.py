"""Each student's page: their transcript and result, with the gradebook's marks and comments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from nbcloze.course.graded_folder import STAMP, read_transcripts, stamp_in
from nbcloze.course.status import State, StudentStatus
from nbcloze.files import digest, write_whole
from nbcloze.master.watcher import capitalised
from nbcloze.progress import SILENT, Progress
from nbcloze.render.model import Cell, CellScore, Outcome, Page, PartScore, combined
from nbcloze.render.page import render_page
from nbcloze.render.wording import for_students, note_text, repair_text, students_hold_text
from nbcloze.results import Missed, Place, Transcript, TranscriptCell, Verdict

_UNREAD = "*Your answer is not shown: the grader found no notebook of yours that it could read.*"


def update_feedback(class_: Sequence[StudentStatus], progress: Progress = SILENT) -> None:
    """Write again the pages that a mark, a comment or an extension has outdated."""
    for each in class_:
        folder = each.assignment.folder("feedback", each.student.id)
        if each.state is State.ABSENT and stamp_in(folder):
            each.assignment.keep_attempt("feedback", each.student.id)  # as of a former group
    if stale := [each for each in class_ if each.is_current and not _is_fresh(each)]:
        for each in progress.track(stale, len(stale), "Writing feedback"):
            write_feedback(each, stored_transcripts(each))


def write_feedback(status: StudentStatus, transcripts: Mapping[str, Transcript]) -> None:
    folder = status.assignment.folder("feedback", status.student.id)
    (folder / STAMP).unlink(missing_ok=True)
    for name, transcript in transcripts.items():
        write_whole(folder / f"{name}.html", page_html(status, name, transcript))
    if status.submission:
        for name, path in status.submission.exchange_files.items():
            write_whole(folder / name, path.read_bytes())
    write_whole(folder / STAMP, _stamp(status))


def stored_transcripts(status: StudentStatus) -> dict[str, Transcript]:
    return read_transcripts(status.assignment.folder("autograded", status.holder))


def page_html(status: StudentStatus, name: str, transcript: Transcript) -> str:
    assert status.result
    result = status.result.notebooks[name]
    titles = {cell.name: cell.title for cell in transcript.cells if cell.title}
    cells = [_cell(status, (name, cell.grade_id), cell, titles) for cell in transcript.cells]
    if not result.was_read:
        cells = [_without_stub(cell) if cell.by_student else cell for cell in cells]
    held = students_hold_text(status.held_in(name), titles)
    page = Page(
        assignment=status.assignment.name,
        notebook=name,
        student=status.student.name,
        score=status.total(name),
        points=sum(cell.mark.points for cell in cells if cell.mark),
        parts=list(_parts(transcript, cells)),
        cells=cells,
        penalty=status.penalty.by_notebook.get(name, 0),
        penalty_reason=status.penalty.reason,
        repairs=[repair_text(for_students(repair, titles)) for repair in result.repairs],
        held=held and f"The reason: {held}.",
    )
    return render_page(page)


def outcome_of(status: StudentStatus, place: Place) -> Outcome:
    assert status.marks and status.result
    grade, verdict = status.marks.grades[place], status.result.verdicts[place]
    if grade.undecided:
        return Outcome.AWAITING
    if grade.score >= grade.points and (verdict.passed or grade.manual is not None):
        return Outcome.PASSED
    if grade.score > 0:
        return Outcome.PARTLY
    return Outcome.WRONG if verdict.attempted else Outcome.NOT_ATTEMPTED


def _cell(
    status: StudentStatus, place: Place, cell: TranscriptCell, titles: Mapping[str, str]
) -> Cell:
    assert status.marks and status.result
    notes = [note_text(note) for note in cell.notes]
    undecided = [hold for hold in status.open_cells.get(place, ()) if not hold.hides_score]
    if undecided:
        reason = students_hold_text(undecided, titles)
        notes.append(f"Staff will decide on this part of your work: {reason}.")
    mark, outputs = None, cell.outputs
    if grade := status.marks.grades.get(place):
        by_staff = grade.manual is not None
        is_overruled = by_staff and grade.score >= grade.points
        verdict = status.result.verdicts[place]
        mark = CellScore(
            score=grade.score,
            points=grade.points,
            outcome=outcome_of(status, place),
            misses=() if is_overruled or undecided else verdict.misses,
            by_staff=by_staff,
            marked_alone=verdict.alone,
            task=cell.task,
            wrote=cell.wrote,
        )
        outputs = () if _has_misleading_output(verdict) else outputs
    return Cell(
        kind=cell.kind,
        source=cell.source,
        outputs=outputs,
        attachments=cell.attachments,
        by_student=cell.by_student,
        mark=mark,
        comment=status.marks.comments.get(place, ""),
        notes=notes,
    )


def _has_misleading_output(verdict: Verdict) -> bool:
    """A test may have printed about another run than was judged, or about unfinished work."""
    is_unfinished = any(miss.missed in (Missed.BLANK, Missed.RUN) for miss in verdict.misses)
    return verdict.alone or verdict.remarked or is_unfinished


def _without_stub(cell: Cell) -> Cell:
    return replace(cell, kind="markdown", source=_UNREAD, by_student=False)


def _parts(transcript: Transcript, cells: Sequence[Cell]) -> Iterator[PartScore]:
    places = {cell.id: at for at, cell in enumerate(transcript.cells)}
    graded = {cell.grade_id: at for at, cell in enumerate(transcript.cells)}
    for group in transcript.groups:
        inside = (graded[grade_id] for grade_id in group.grade_ids if grade_id in graded)
        marks = {at: mark for at in inside if (mark := cells[at].mark)}
        missed = [at for at, mark in marks.items() if mark.is_missed]
        awaiting = [mark for mark in marks.values() if mark.outcome is Outcome.AWAITING]
        # A written answer that awaits marking must not hide the points that are lost beside it.
        telling = [mark for mark in marks.values() if not (missed and mark in awaiting)]
        is_named_by_id = list(group.grade_ids) == [group.name]
        task = next((mark.task for mark in marks.values() if is_named_by_id), "")
        yield PartScore(
            name=capitalised(task) or group.name,
            first_cell=places.get(group.start, 0),
            score=sum(mark.score for mark in marks.values()),
            points=sum(mark.points for mark in marks.values()),
            outcome=combined(mark.outcome for mark in telling),
            marked_alone=any(mark.marked_alone for mark in marks.values()),
            first_miss=missed[0] if missed else None,
            awaiting=sum(mark.points for mark in awaiting),
        )


def _stamp(status: StudentStatus) -> str:
    assert status.marks
    marks = sorted(status.marks.grades.items()), sorted(status.marks.comments.items())
    shown = status.fingerprint, status.student.name, marks, status.penalty
    return digest(repr((shown, status.holds)).encode(errors="replace"))


def _is_fresh(status: StudentStatus) -> bool:
    folder = status.assignment.folder("feedback", status.student.id)
    pages = (f"{name}.html" for name in status.structure.notebooks)
    return stamp_in(folder, pages) == _stamp(status)
