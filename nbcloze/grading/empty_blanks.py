"""Wrong answers to put into empty blanks, so that the right blanks beside them can be marked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from nbcloze.grading.mutants import mutants
from nbcloze.master.blanks import BLANK, Gap
from nbcloze.master.model import Master, MasterCell
from nbcloze.submission.blank_answers import retyped, typed_answers
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook, solved

_MOST_TRIED = 3  # for one blank; some junk stops the cell, and some does not
_MOST_CONSIDERED = 6


class Junk:
    """Finds wrong answers for empty blanks, which let the rest of their cell run."""

    def __init__(
        self, master: Master, loses_points: Callable[[RebuiltNotebook, MasterCell], bool]
    ) -> None:
        """`loses_points` says whether an answer's tests catch a version of the master."""
        self._master, self._loses_points = master, loses_points
        self._for_gap = cache(self._find)

    def fillings(self, cells: Sequence[RebuiltCell]) -> Iterator[list[RebuiltCell]]:
        """The cells with other junk each time, or nothing if no blank is empty."""
        empty = {cell.slot: empty_blanks(cell) for cell in cells if cell.slot}
        junk = {gap: self._for_gap(slot, gap) for slot, gaps in empty.items() for gap in gaps}
        for turn in range(max(map(len, junk.values()), default=0)):
            answers = {gap: texts[turn % len(texts)] for gap, texts in junk.items()}
            yield [
                replace(cell, source=retyped(cell.slot.cloze, cell.source, answers), saved=None)
                if cell.slot and cell.slot.cloze and empty[cell.slot]
                else cell
                for cell in cells
            ]

    def _find(self, slot: MasterCell, gap: Gap) -> list[str]:
        assert slot.cloze
        cloze, master = slot.cloze, self._master
        known = [each.text for each in gap.known if not each.right]
        guesses = [*known, *(mutant.text for mutant in mutants(master, slot, gap))]
        caught = (
            text
            for text in guesses[:_MOST_CONSIDERED]
            if self._loses_points(solved(master, {slot: cloze.fill({gap: text})}), slot)
        )
        return [*islice(caught, _MOST_TRIED)] or ["None"]


def empty_blanks(cell: RebuiltCell) -> list[Gap]:
    if not (cell.slot and cell.slot.cloze and BLANK in cell.source):
        return []
    typed = typed_answers(cell.slot.cloze, cell.source)
    return [gap for gap, text in typed.items() if text == BLANK]
