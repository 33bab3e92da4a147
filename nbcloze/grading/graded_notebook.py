"""The graded notebook in `autograded/`: what staff mark in formgrader, and pages are made from.

It holds the hidden tests. All that a student may see of a cell is under its "nbcloze" metadata:

    shown       the text to show, where that is not the cell's own
    by_student  whether the student wrote or changed it
    notes       from the grader
    verdict     on a test

The notebook's own "nbcloze" metadata holds its format, its parts, the repairs, and why it is held.
"""

import mimetypes
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any
from urllib.parse import unquote

from nbcloze.execution.interface import Ending
from nbcloze.grading.judging import StepReport
from nbcloze.grading.notebook_grader import Files, GradedRun
from nbcloze.grading.shown_outputs import outputs_of
from nbcloze.master.model import GUARD_ID, Master, Role
from nbcloze.submission.colab import without_colab
from nbcloze.submission.rebuilding import RebuiltCell

FORMAT = 1
_SKIPPED = "Lines that install packages or use Colab were skipped."


def graded_notebook(master: Master, marked: GradedRun, files: Files) -> dict[str, Any]:
    cells = []
    for number, (placed, run) in enumerate(zip(marked.work.cells, marked.runs, strict=True)):
        slot = placed.slot
        if slot and slot.id == GUARD_ID:
            continue
        ours: dict[str, Any] = {"by_student": placed.by_student}
        cell: dict[str, Any] = {
            "id": slot.id if slot else f"added-{number}",
            "cell_type": placed.kind,
            "source": placed.source,
            "metadata": {**(slot.node["metadata"] if slot else {}), "nbcloze": ours},
        }
        if notes := list(_notes(placed, run)):
            ours["notes"] = notes
        if slot and slot.role in (Role.TEST, Role.GIVEN) and slot.source != slot.released:
            cell["source"], ours["shown"] = slot.source, slot.released
        if slot and slot in marked.verdicts:
            verdict = marked.verdicts[slot]
            ours["verdict"] = asdict(verdict) | {"held": str(verdict.held or "")}
        if placed.kind == "code":
            cell |= {"execution_count": None, "outputs": outputs_of(run)}
        elif attachments := {**_pictures(placed.source, files), **placed.attachments}:
            cell["attachments"] = attachments
        cells.append(cell)
    parts = [
        {"name": each.name, "start": each.start.id, "cells": [c.grade_id for c in each.marked]}
        for each in master.score_groups
    ]
    repairs = repairs_of(marked)
    held = str(marked.work.held or "")
    summary = {"format": FORMAT, "parts": parts, "repairs": repairs, "held": held}
    metadata = {**master.release["metadata"], "nbcloze": summary}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def repairs_of(marked: GradedRun) -> list[str]:
    """What was put right before the run, and what was passed over during it."""
    pairs = zip(marked.work.cells, marked.runs, strict=True)
    skipped = [_SKIPPED] * any(_had_lines_skipped(cell, run) for cell, run in pairs)
    causes = [report.result.cause for run in marked.runs for report in run if report.result.cause]
    stopped = [f"A cell was stopped because {cause}." for cause in dict.fromkeys(causes)]
    return [*marked.work.repairs, *skipped, *stopped]


def _had_lines_skipped(cell: RebuiltCell, run: Sequence[StepReport]) -> bool:
    return bool(run) and cell.by_student and without_colab(cell.source) != cell.source


def _pictures(source: str, files: Files) -> dict[str, dict[str, str]]:
    """The image files that a cell shows, since a page must stand alone."""
    text = unquote(source) if "![" in source or "<img" in source else ""
    return {
        name: {kind: b64encode(file.read()).decode()}
        for name, file in files.items()
        if name in text and (kind := mimetypes.guess_type(name)[0] or "").startswith("image/")
    }


def _notes(cell: RebuiltCell, run: Sequence[StepReport]) -> Iterator[str]:
    if cell.note:
        yield cell.note
    if cell.slot and cell.slot.role is Role.TEST:
        return
    if _had_lines_skipped(cell, run):
        yield f"{_SKIPPED} The rest of the cell ran."
    for result in (report.result for report in run):
        if result.ending is Ending.TIMEOUT:
            yield f"This cell was stopped because {result.cause}."
        elif result.ending is Ending.CRASH:
            yield f"This cell was stopped because {result.cause}. Grading went on without it."
        elif result.ending is Ending.NOT_REACHED:
            yield "This cell was not run: the notebook had used up its time."
