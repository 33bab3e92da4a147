"""A submission laid into the master's structure. Nothing else of it is trusted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, takewhile
from typing import Any

from nbcloze.analysis.equality import code_key, is_same_cell, is_same_code
from nbcloze.master.model import GUARD_ID, Master, MasterCell, Role
from nbcloze.results import Hold, NoteKind, Repair
from nbcloze.submission.matching import match
from nbcloze.submission.pairing import Matching
from nbcloze.submission.parsing import (
    ParsedNotebook,
    SavedRun,
    SubmittedCell,
    without_release_checks,
)
from nbcloze.submission.placing import Placing, place
from nbcloze.submission.read_only_cells import split_additions
from nbcloze.submission.repairs import repairs_for
from nbcloze.submission.similarity import as_code, is_prose, is_untouched


@dataclass(frozen=True)
class RebuiltCell:
    """A cell of the rebuilt notebook. Given cells and tests hold their released text."""

    kind: str
    source: str
    part: int | None
    slot: MasterCell | None = None  # None for a cell that the student added
    attachments: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    note: NoteKind | None = None
    found: bool = False  # an answer that is known only by its look or position
    continues: MasterCell | None = None  # the answer of which an added cell is a copy, or a half
    saved: SavedRun | None = None
    skipped: bool = False  # the student tagged their own cell `skip-execution`

    @property
    def by_student(self) -> bool:
        return not self.slot or self.slot.role is Role.ANSWER or self.source != self.slot.released


@dataclass(frozen=True)
class RebuiltNotebook:
    """The master's cells, with a student's answers and added cells in their places."""

    cells: Sequence[RebuiltCell]
    repairs: Sequence[Repair] = ()
    holds: tuple[Hold, ...] = ()  # on all of it
    never_had: frozenset[MasterCell] = frozenset()  # cells that the student's release lacked
    # The same, with the cells that repeat another left to run: they may be there to restore it.
    with_repeats: Sequence[RebuiltCell] = ()

    def source_of(self, slot: MasterCell) -> str:
        return next(cell.source for cell in self.cells if cell.slot is slot)

    def beside(self, first: MasterCell, last: MasterCell) -> list[RebuiltCell]:
        """The cells that the student added or changed from just above `first` down to `last`."""
        places = {cell.slot: at for at, cell in enumerate(self.cells)}
        start = places[first]
        while start and not self.cells[start - 1].slot:
            start -= 1
        cells = self.cells[start : places[last]]
        return [cell for cell in cells if not cell.slot and cell.source.strip()]

    def marked_in(self, slot: MasterCell, master: Master) -> list[RebuiltCell]:
        """The work that staff judge when they mark `slot`."""
        if slot.role is Role.ANSWER:
            own, *rest = dropwhile(lambda cell: cell.slot is not slot, self.cells)
            return [own, *takewhile(lambda cell: not cell.slot, rest)]
        answers = next((q.answers for q in master.questions if slot in q.tests), None)
        return [c for c in self.cells if c.by_student and (not answers or c.slot in answers)]

    def is_unanswered(self, slot: MasterCell) -> bool:
        """Whether staff can be spared this manually marked cell: no answer could be elsewhere."""
        if slot.role is not Role.ANSWER or not is_untouched(self.source_of(slot), slot):
            return False
        loose = [
            cell
            for cell in self.cells
            if cell.found or (cell.by_student and not (cell.slot and cell.slot.role is Role.ANSWER))
        ]
        if slot.kind != "code":
            loose = [
                c for c in loose if c.kind != "code" or is_prose(SubmittedCell("code", c.source))
            ]
        return not any(cell.source.strip() for cell in loose)


def from_answers(master: Master, answers: Mapping[MasterCell, str]) -> RebuiltNotebook:
    """The release with these cells' text replaced."""
    return RebuiltNotebook([_given(slot, answers.get(slot)) for slot in master.cells])


def solved(master: Master, changes: Mapping[MasterCell, str] | None = None) -> RebuiltNotebook:
    return from_answers(
        master, {slot: slot.solved for slot in master.answers} | dict(changes or {})
    )


def rebuild(master: Master, notebook: ParsedNotebook) -> RebuiltNotebook:
    notebook = without_release_checks(notebook)
    matching = match(master, notebook)
    if (split := split_additions(master, notebook, matching)) != notebook:
        notebook, matching = split, match(master, split)
    placing = place(master, notebook, matching)
    cells = _laid_out(master, notebook, matching, placing)
    holds = tuple(dict.fromkeys(matching.doubts or placing.doubts))
    repairs = list(repairs_for(master, notebook, matching, placing))
    with_repeats = _with_repeats(master, notebook, matching)
    return RebuiltNotebook(cells, repairs, holds, frozenset(matching.never_had), with_repeats)


def _laid_out(
    master: Master, notebook: ParsedNotebook, matching: Matching, placing: Placing
) -> list[RebuiltCell]:
    def added(places: list[int], beside: MasterCell | None) -> Iterator[RebuiltCell]:
        part = beside.part if beside else None
        for at in places:
            cell = notebook.cells[at]
            if at in matching.echoes:
                yield _not_run(cell, part, NoteKind.REPEAT)
            else:
                is_twin = beside in master.answers and cell.grade_id == beside.grade_id
                continues = beside if is_twin else None
                note = NoteKind.ADDITION if cell.is_addition else None
                yield replace(_own(cell, part), continues=continues, note=note)

    cells = [*added(placing.after[None], None)]
    for slot in master.cells:
        cells += added(placing.before[slot], slot)
        cells += _fill(slot, notebook, matching)
        cells += added(placing.after[slot], slot)
    return cells


def _with_repeats(
    master: Master, notebook: ParsedNotebook, matching: Matching
) -> list[RebuiltCell]:
    unwanted = {code_key(slot.released) for slot in (*master.answers, *master.tests)} | {""}
    repeats = {
        at
        for at in matching.copies | matching.echoes
        if notebook.cells[at].kind == "code"
        if code_key(notebook.cells[at].source) not in unwanted
    }
    if not repeats:
        return []
    running = replace(matching, added=matching.added | repeats, echoes=matching.echoes - repeats)
    return _laid_out(master, notebook, running, place(master, notebook, running))


def _given(slot: MasterCell, source: str | None = None) -> RebuiltCell:
    text = slot.released if source is None else source
    return RebuiltCell(slot.kind, text, slot.part, slot, slot.node.get("attachments", {}))


def _own(cell: SubmittedCell, part: int | None, slot: MasterCell | None = None) -> RebuiltCell:
    return RebuiltCell(
        cell.kind, cell.source, part, slot, cell.attachments, saved=cell.saved, skipped=cell.skipped
    )


def _not_run(cell: SubmittedCell, part: int | None, note: NoteKind) -> RebuiltCell:
    kind = "markdown" if cell.kind == "markdown" else "raw"
    return RebuiltCell(kind, cell.source, part, None, cell.attachments, note)


def _fill(slot: MasterCell, notebook: ParsedNotebook, matching: Matching) -> list[RebuiltCell]:
    at = matching.owner.get(slot)
    if at is None or at in matching.outdated:
        return [_given(slot)]
    cell = notebook.cells[at]
    if slot.role is Role.ANSWER:
        source = as_code(cell) if slot.kind == "code" else cell.source
        found = slot in matching.found
        return [replace(_own(cell, slot.part, slot), kind=slot.kind, source=source, found=found)]
    is_same = is_same_cell(cell.source, slot.released, slot.kind)
    if slot.role is Role.FREE and not (is_same and is_same_code(cell.source, slot.released)):
        return [_own(cell, slot.part, slot)]
    if is_same:
        skipped = cell.skipped and slot.role is Role.FREE
        return [replace(_given(slot), saved=cell.saved, skipped=skipped)]
    return [_given(slot), _not_run(cell, slot.part, NoteKind.OWN_VERSION)]


def as_notebook(master: Master, work: RebuiltNotebook) -> dict[str, Any]:
    """The work as a file's JSON, with no hidden test, for code that reads or runs a notebook."""
    unrun: dict[str, Any] = {"outputs": [], "execution_count": None}
    cells = []
    for cell in work.cells:
        if not (cell.slot and cell.slot.id == GUARD_ID):
            metadata = cell.slot.node["metadata"] if cell.slot else {}
            node = {"cell_type": cell.kind, "source": cell.source.splitlines(keepends=True)}
            cells.append({**node, "metadata": metadata, **(unrun if cell.kind == "code" else {})})
    metadata = master.release["metadata"]
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
