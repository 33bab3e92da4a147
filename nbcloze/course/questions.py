"""Each cell with points as staff mark it: what was asked, and which of a student's cells answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, takewhile

from nbcloze.analysis.names import bound_names
from nbcloze.master.model import Master, MasterCell, Role
from nbcloze.results import Place, Transcript, TranscriptCell, Verdict
from nbcloze.submission.parsing import SubmittedCell
from nbcloze.submission.similarity import is_prose, is_untouched

_QUOTED_NAME = re.compile(r"`([A-Za-z_]\w*)")
_NEAREST_CELLS = 6  # of the code above a question


@dataclass(frozen=True)
class Work:
    """What one student wrote for a question."""

    answer: Sequence[TranscriptCell]
    context: Sequence[TranscriptCell] = ()  # the code and figures that it may speak of
    is_empty: bool = False
    is_elsewhere: bool = False  # its own cell is empty, and `answer` has what could stand in


@dataclass(frozen=True)
class MarkedCell:
    """A written answer, a manually graded piece of code, a task or a test."""

    master: Master
    slot: MasterCell

    @property
    def place(self) -> Place:
        return self.master.name, self.slot.grade_id

    @property
    def part(self) -> str:
        """The heading that it stands under, if there is one."""
        name = self.master.score_group_of(self.slot)
        return "" if name in self.place else name

    @cached_property
    def answer_slots(self) -> Sequence[MasterCell]:
        """The cells that hold the model answer."""
        if self.slot.role is Role.ANSWER:
            return [self.slot]
        return next((q.answers for q in self.master.questions if self.slot in q.tests), ())

    @cached_property
    def prompt(self) -> Sequence[MasterCell]:
        """The cells that ask it."""
        if self.slot.role is Role.GIVEN:
            return [self.slot]
        first = self.answer_slots[0] if self.answer_slots else self.slot
        above = self.master.cells[: first.index][::-1]
        since = takewhile(lambda cell: cell.role is not Role.ANSWER, above)
        return [cell for cell in since if cell.kind == "markdown"][:1]

    def work_in(self, transcript: Transcript, verdict: Verdict) -> Work:
        cells = transcript.cells
        if self.slot.role is Role.ANSWER:
            return self._written(cells, verdict)
        own = [cell for cell in cells if cell.by_student and cell.source.strip()]
        if self.slot.role is Role.GIVEN:
            scored = {slot.grade_id for slot in self.master.with_points}
            below = takewhile(lambda c: c.grade_id not in scored, self._from(self.slot, cells)[1:])
            answer = [cell for cell in below if cell in own] or own
            return Work(answer, [cell for cell in own if cell not in answer])
        if not self.answer_slots:
            return Work(own)
        onwards = self._from(self.answer_slots[0], cells)
        above_test = takewhile(lambda cell: cell.grade_id != self.slot.grade_id, onwards)
        answer = [cell for cell in above_test if cell in own]
        return Work(answer, is_empty=not verdict.attempted)

    def _written(self, cells: Sequence[TranscriptCell], verdict: Verdict) -> Work:
        onwards = self._from(self.slot, cells)
        added = takewhile(lambda cell: cell.id not in self._slots, onwards[1:])
        answer = [*onwards[:1], *(cell for cell in added if cell.source.strip())]
        above = cells[: len(cells) - len(onwards)]
        context = self._context(above)
        if not verdict.attempted:
            return Work([], context, is_empty=True)
        if onwards and not is_untouched(onwards[0].source, self.slot):
            just_above = takewhile(self._is_own_text, reversed(above))
            return Work([*reversed([*just_above]), *answer], context)
        loose = [cell for cell in cells if cell in answer[1:] or self._could_stand_in(cell)]
        return Work(loose, [cell for cell in context if cell not in loose], is_elsewhere=True)

    def _is_own_text(self, cell: TranscriptCell) -> bool:
        return cell.kind != "code" and self._could_stand_in(cell)

    def _could_stand_in(self, cell: TranscriptCell) -> bool:
        slot = self._slots.get(cell.id)
        if not (cell.by_student and cell.source.strip()) or (slot and slot.role is Role.ANSWER):
            return False
        is_text = cell.kind != "code" or is_prose(SubmittedCell("code", cell.source))
        return is_text or self.slot.kind == "code"

    def _context(self, above: Sequence[TranscriptCell]) -> list[TranscriptCell]:
        """The code of its own part, and each variable or part that the question names."""
        code = [cell for cell in above if cell.kind == "code" and self._is_telling(cell)]
        groups = self.master.score_groups
        start = next(group.start for group in groups if self.slot in group.marked)
        in_part = {cell.id for cell in self._from(start, above)}
        nearest = [cell for cell in code if cell.id in in_part][-_NEAREST_CELLS:] or code[-2:]
        wanted = {cell.id for cell in nearest} | self._quoted_cells
        wanted |= {cell.id for cell in code if cell.id in self._named_parts and has_figure(cell)}
        return [cell for cell in code if cell.id in wanted]

    def _is_telling(self, cell: TranscriptCell) -> bool:
        slot = self._slots.get(cell.id)
        if slot and slot.role is Role.TEST:
            return False
        return bool(cell.outputs or (cell.by_student and cell.source.strip()))

    @cached_property
    def _quoted_cells(self) -> set[str]:
        quoted = {name for cell in self.prompt for name in _QUOTED_NAME.findall(cell.released)}
        code = (cell for cell in self.master.cells[: self.slot.index] if cell.kind == "code")
        return set({name: c.id for c in code for name in bound_names(c.solved) & quoted}.values())

    @cached_property
    def _named_parts(self) -> set[str]:
        """The ids of their cells. "Part 2" names the one with the heading "Part 2: Trees"."""
        asked = " ".join(cell.released for cell in self.prompt)
        labels = [re.escape(part.partition(":")[0]) for part in self.master.parts]
        named = {at for at, label in enumerate(labels) if re.search(rf"\b{label}\b", asked)}
        return {cell.id for cell in self.master.cells if cell.part in named}

    @cached_property
    def _slots(self) -> dict[str, MasterCell]:
        return {slot.id: slot for slot in self.master.cells}

    @staticmethod
    def _from(slot: MasterCell, cells: Sequence[TranscriptCell]) -> list[TranscriptCell]:
        def is_other(cell: TranscriptCell) -> bool:
            return cell.grade_id != slot.grade_id if slot.grade_id else cell.id != slot.id

        return list(dropwhile(is_other, cells))


def has_figure(cell: TranscriptCell) -> bool:
    kinds = (kind for output in cell.outputs for kind in output.get("data", ()))
    return any(kind.startswith("image/") for kind in kinds)


def marked_cells(masters: Sequence[Master]) -> dict[Place, MarkedCell]:
    cells = (MarkedCell(master, slot) for master in masters for slot in master.with_points)
    return {cell.place: cell for cell in cells}
