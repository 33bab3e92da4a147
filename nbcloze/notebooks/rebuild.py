"""A submission laid into the master's structure. Nothing else of it is trusted."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile
from typing import Any

from nbcloze.notebooks.likeness import as_code, is_prose, is_untouched, wanted_names
from nbcloze.notebooks.master import GUARD_ID, Master, MasterCell, Role
from nbcloze.notebooks.matching import Matching, match
from nbcloze.notebooks.python import binds, reads, squeeze
from nbcloze.notebooks.reading import Submission, SubmittedCell

_NAMED = 4  # cells in one message


@dataclass(frozen=True)
class Placed:
    """A cell of the rebuilt notebook. Given cells and tests hold their released text."""

    kind: str
    source: str
    part: int | None
    slot: MasterCell | None = None  # None for a cell that the student added
    attachments: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    note: str = ""

    @property
    def by_student(self) -> bool:
        return not self.slot or self.slot.role is Role.ANSWER or self.source != self.slot.released


@dataclass(frozen=True)
class Rebuilt:
    cells: Sequence[Placed]
    repairs: Sequence[str] = ()
    held: str = ""  # why staff must decide

    def source_of(self, slot: MasterCell) -> str:
        return next(cell.source for cell in self.cells if cell.slot is slot)

    def beside(self, first: MasterCell, last: MasterCell) -> list[Placed]:
        """The cells that the student added or changed from just above `first` down to `last`."""
        places = {cell.slot: at for at, cell in enumerate(self.cells)}
        start = places[first]
        while start and not self.cells[start - 1].slot:
            start -= 1
        cells = self.cells[start : places[last]]
        return [cell for cell in cells if not cell.slot and cell.source.strip()]

    def marked_in(self, slot: MasterCell, master: Master) -> list[Placed]:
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
        for cell in self.cells:
            neighbour = cell.slot and abs(cell.slot.index - slot.index) == 1
            if cell.slot and not (neighbour and cell.slot.role is Role.FREE and cell.by_student):
                continue
            prose = is_prose(SubmittedCell(cell.kind, cell.source))
            if prose or (slot.kind == "code" and cell.source.strip()):
                return False
        return True


def from_answers(master: Master, answers: Mapping[MasterCell, str]) -> Rebuilt:
    """The release with these cells' text replaced."""
    return Rebuilt([_given(slot, answers.get(slot)) for slot in master.cells])


def solved(master: Master, changes: Mapping[MasterCell, str] | None = None) -> Rebuilt:
    return from_answers(
        master, {slot: slot.solved for slot in master.answers} | dict(changes or {})
    )


def rebuild(master: Master, submission: Submission) -> Rebuilt:
    matching = match(master, submission)
    before, after = _place_added(master, submission, matching)
    cells = [_added(submission.cells[at], None) for at in after[None]]
    for slot in master.cells:
        cells += [_added(submission.cells[at], slot.part) for at in before[slot]]
        cells += _fill(slot, submission, matching)
        cells += [_added(submission.cells[at], slot.part) for at in after[slot]]
    held = "; ".join(dict.fromkeys(matching.doubts))
    return Rebuilt(cells, list(_repairs(master, submission, matching)), held)


def _given(slot: MasterCell, source: str | None = None) -> Placed:
    text = slot.released if source is None else source
    return Placed(slot.kind, text, slot.part, slot, slot.node.get("attachments", {}))


def _added(cell: SubmittedCell, part: int | None) -> Placed:
    return Placed(cell.kind, cell.source, part, attachments=cell.attachments)


def _fill(slot: MasterCell, submission: Submission, matching: Matching) -> list[Placed]:
    at = matching.owner.get(slot)
    if at is None or at in matching.outdated:
        return [_given(slot)]
    cell = submission.cells[at]
    if slot.role is Role.ANSWER:
        source = as_code(cell) if slot.kind == "code" else cell.source
        return [Placed(slot.kind, source, slot.part, slot, cell.attachments)]
    if squeeze(cell.source) == squeeze(slot.released):
        return [_given(slot)]
    if slot.role is Role.FREE:
        return [Placed(cell.kind, cell.source, slot.part, slot, cell.attachments)]
    kind = "markdown" if cell.kind == "markdown" else "raw"
    note = "This is your version of the read-only cell above. It is kept here, but was not run."
    return [_given(slot), Placed(kind, cell.source, slot.part, None, cell.attachments, note)]


def _place_added(
    master: Master, submission: Submission, matching: Matching
) -> tuple[dict[MasterCell, list[int]], dict[MasterCell | None, list[int]]]:
    """Each added cell stays below the cell above it, unless an answer needs it higher up."""
    before: dict[MasterCell, list[int]] = defaultdict(list)
    after: dict[MasterCell | None, list[int]] = defaultdict(list)
    home: dict[int, MasterCell | None] = {}
    anchor = None
    for at in range(len(submission.cells)):
        anchor = matching.anchors.get(at, anchor)
        if at in matching.added:
            home[at] = anchor
    code = {at: submission.cells[at].source for at in home if submission.cells[at].kind == "code"}

    defined: set[str] = set()
    for slot in master.cells if code else ():
        own = matching.owner.get(slot)
        if own is None or slot.role is not Role.ANSWER:
            defined |= binds(slot.released) if slot.role is not Role.ANSWER else set()
            continue
        answer = as_code(submission.cells[own])
        below = [at for at in code if (above := home.get(at)) and above.index >= slot.index]
        defined = defined.union(*(binds(code[at]) for at in code if at not in below))
        needed = reads(answer) - defined
        for at in reversed([at for at in below if at < own]):
            if binds(code[at]) & needed:
                needed = (needed - binds(code[at])) | (reads(code[at]) - defined)
                before[slot].insert(0, at)
                del home[at]
        defined |= binds(answer)
        for at in below if own not in matching.anchors else ():
            if at > own and binds(code[at]) & wanted_names(slot, master) - defined:
                defined |= binds(code[at])
                home[at] = slot
    for at, above in home.items():
        after[above].append(at)
    return before, after


def _repairs(master: Master, submission: Submission, matching: Matching) -> Iterator[str]:
    groups: dict[str, list[MasterCell]] = defaultdict(list)
    for slot in master.cells:
        if problem := _problem(slot, submission, matching):
            groups[problem].append(slot)
    for problem, slots in groups.items():
        more = f" and {len(slots) - _NAMED} more" if len(slots) > _NAMED else ""
        yield f"{problem}: {', '.join(slot.name for slot in slots[:_NAMED])}{more}."
    if matching.copies:
        yield f"Repeated cells with nothing new in them were left out: {len(matching.copies)}."
    twice = {submission.cells[at].grade_id for at in matching.added}
    for slot in master.answers:
        if slot.grade_id in twice:
            yield f"There are several versions of {slot.name}. All were kept, in order."


def _problem(slot: MasterCell, submission: Submission, matching: Matching) -> str | None:
    at = matching.owner.get(slot)
    if at is None:
        never_had = submission.stamp and slot.id not in submission.stamp

        unimportant = slot.id == GUARD_ID or not slot.released.strip()
        return None if never_had or unimportant else "Missing, and put back as released"
    cell = submission.cells[at]
    if slot in matching.found:
        return "The answer was found in another or unlabelled cell"
    if at in matching.outdated:
        return None
    if slot.role is Role.ANSWER and cell.kind != slot.kind:
        return f"Changed back to a {slot.kind} cell"
    if slot.role in (Role.GIVEN, Role.TEST) and squeeze(cell.source) != squeeze(slot.released):
        return "Read-only but changed, and restored"
    if slot.grade_id and not cell.grade_id:
        return "Recognised although its labels were lost"
    if at not in matching.anchors and slot.role is not Role.FREE:
        return "Moved back into place"
    return None


def as_notebook(work: Rebuilt) -> dict[str, Any]:
    """Its code alone, for another notebook to run."""
    empty: dict[str, Any] = {
        "cell_type": "code",
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    cells = [cell for cell in work.cells if not (cell.slot and cell.slot.id == GUARD_ID)]
    code = [empty | {"source": cell.source} for cell in cells if cell.kind == "code"]
    return {"cells": code, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
