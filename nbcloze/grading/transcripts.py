"""A run as the transcript that its student may see, and the repairs that it made."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import dedent

from nbcloze.analysis.prose import text_key
from nbcloze.execution.interface import Ending, Output
from nbcloze.grading.pictures import Pictures
from nbcloze.grading.runs import CellRun, Files
from nbcloze.grading.shown_outputs import outputs_of
from nbcloze.master.model import GUARD_ID, Master, MasterCell, Role
from nbcloze.master.titles import cell_titles
from nbcloze.master.unfilled_blanks import UNFILLED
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

_QUOTED_LINES, _QUOTED_LINE = 20, 300


def transcript_of(
    master: Master, work: RebuiltNotebook, runs: Sequence[CellRun], files: Files
) -> Transcript:
    pictures = Pictures(files, [output for run in runs for output in outputs_of(run)])
    cells = [
        _described(_cell(cell, run, pictures, f"added-{number}"), cell.slot, master, work)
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


def _cell(cell: RebuiltCell, run: CellRun, pictures: Pictures, spare_id: str) -> TranscriptCell:
    is_code = cell.kind == "code"
    return TranscriptCell(
        id=cell.slot.id if cell.slot else spare_id,
        kind=cell.kind,
        source=cell.source,
        by_student=cell.by_student,
        grade_id=cell.slot.grade_id if cell.slot else "",
        outputs=pictures.embedded_in([each for each in outputs_of(run) if not _is_blank(each)]),
        attachments={} if is_code else {**pictures.shown_in(cell.source), **cell.attachments},
        notes=list(_notes(cell, run)),
    )


def _had_lines_skipped(cell: RebuiltCell, run: CellRun) -> bool:
    return bool(run) and cell.by_student and without_colab(cell.source) != cell.source


def _described(
    cell: TranscriptCell, slot: MasterCell | None, master: Master, work: RebuiltNotebook
) -> TranscriptCell:
    """With the words in which a page speaks of it."""
    if slot is None:
        return cell
    titles = cell_titles(master)
    cell = replace(cell, name=slot.name, title=titles[slot])
    if slot.points is None:
        return cell
    answers = next((each.answers for each in master.questions if slot in each.tests), ()) or [slot]
    lines = [line for each in answers for line in _own_lines(work.source_of(each), each)]
    quoted = [line[:_QUOTED_LINE] + "…" * (len(line) > _QUOTED_LINE) for line in lines]
    if len(quoted) > _QUOTED_LINES:
        quoted[_QUOTED_LINES:] = ["…"]
    return replace(cell, task=titles[answers[-1]], wrote="\n".join(quoted))


def _own_lines(source: str, slot: MasterCell) -> list[str]:
    given = {text_key(line) for line in slot.released.split("\n")} | {""}
    own = [line for line in source.split("\n") if text_key(line) not in given]
    return dedent("\n".join(own)).splitlines()


def _is_blank(output: Output) -> bool:
    """Whether it is the traceback through a line that the grader put in place of a blank."""
    return (output.get("ename"), output.get("evalue")) == ("NotImplementedError", UNFILLED)


def _notes(cell: RebuiltCell, run: CellRun) -> Iterator[Note]:
    if cell.note:
        yield Note(cell.note)
    if cell.slot and cell.slot.role is Role.TEST:
        return
    if any(map(_is_blank, outputs_of(run))):
        yield Note(NoteKind.BLANK)
    if _had_lines_skipped(cell, run):
        yield Note(NoteKind.LINES_SKIPPED)
    for result in (report.result for report in run):
        if result.ending is Ending.TIMEOUT:
            yield Note(NoteKind.INTERRUPTED, (result.cause,))
        elif result.ending is Ending.CRASH:
            yield Note(NoteKind.KILLED, (result.cause,))
        elif result.ending is Ending.NOT_REACHED:
            yield Note(NoteKind.NOT_REACHED)
