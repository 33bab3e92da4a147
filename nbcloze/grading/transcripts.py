"""A run as the transcript that its student may see, and the repairs that it made."""

import mimetypes
from base64 import b64encode
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from nbcloze.execution.interface import Ending
from nbcloze.grading.runs import CellRun, Files
from nbcloze.grading.shown_outputs import outputs_of
from nbcloze.master.model import GUARD_ID, Master, Role
from nbcloze.results import (
    Note,
    NoteKind,
    Repair,
    RepairKind,
    Transcript,
    TranscriptCell,
    TranscriptGroup,
)
from nbcloze.submission.colab import without_colab
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook


def transcript_of(
    master: Master, work: RebuiltNotebook, runs: Sequence[CellRun], files: Files
) -> Transcript:
    cells = [
        _cell(cell, run, files, f"added-{number}")
        for number, (cell, run) in enumerate(zip(work.cells, runs, strict=True))
        if not (cell.slot and cell.slot.id == GUARD_ID)
    ]
    groups = [
        TranscriptGroup(group.name, group.start.id, [cell.grade_id for cell in group.marked])
        for group in master.score_groups
    ]
    return Transcript(cells, groups)


def repairs_of(work: RebuiltNotebook, runs: Sequence[CellRun]) -> list[Repair]:
    """What was put right before the run, and what was passed over during it."""
    repairs = list(work.repairs)
    if any(map(_had_lines_skipped, work.cells, runs)):
        repairs.append(Repair(RepairKind.LINES_SKIPPED))
    causes = [report.result.cause for run in runs for report in run if report.result.cause]
    return repairs + [Repair(RepairKind.CELL_STOPPED, (cause,)) for cause in dict.fromkeys(causes)]


def _cell(cell: RebuiltCell, run: CellRun, files: Files, spare_id: str) -> TranscriptCell:
    is_code = cell.kind == "code"
    return TranscriptCell(
        id=cell.slot.id if cell.slot else spare_id,
        kind=cell.kind,
        source=cell.source,
        by_student=cell.by_student,
        grade_id=cell.slot.grade_id if cell.slot else "",
        outputs=outputs_of(run),
        attachments={} if is_code else {**_pictures(cell.source, files), **cell.attachments},
        notes=list(_notes(cell, run)),
    )


def _had_lines_skipped(cell: RebuiltCell, run: CellRun) -> bool:
    return bool(run) and cell.by_student and without_colab(cell.source) != cell.source


def _pictures(source: str, files: Files) -> dict[str, dict[str, str]]:
    """The image files that a cell shows, since a page must stand alone."""
    text = unquote(source) if "![" in source or "<img" in source else ""
    return {
        name: {kind: b64encode(file.read()).decode()}
        for name, file in files.items()
        if name in text and (kind := mimetypes.guess_type(name)[0] or "").startswith("image/")
    }


def _notes(cell: RebuiltCell, run: CellRun) -> Iterator[Note]:
    if cell.note:
        yield Note(cell.note)
    if cell.slot and cell.slot.role is Role.TEST:
        return
    if _had_lines_skipped(cell, run):
        yield Note(NoteKind.LINES_SKIPPED)
    for result in (report.result for report in run):
        if result.ending is Ending.TIMEOUT:
            yield Note(NoteKind.INTERRUPTED, (result.cause,))
        elif result.ending is Ending.CRASH:
            yield Note(NoteKind.KILLED, (result.cause,))
        elif result.ending is Ending.NOT_REACHED:
            yield Note(NoteKind.NOT_REACHED)
