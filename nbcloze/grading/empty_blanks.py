"""Wrong answers to put into empty blanks, so that the right blanks beside them can be marked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from nbcloze.grading.mutants import mutants
from nbcloze.master.blanks import BLANK, Gap
from nbcloze.master.model import Master, MasterCell
from nbcloze.submission.blank_answers import retyped, typed_answers
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook, solved

_MOST_CONSIDERED = 6  # for one blank


@dataclass(frozen=True)
class JunkTrial:
    """How the master does on a question with junk in one of its blanks."""

    earned: float
    is_caught: bool  # by a test
    raised: bool  # anything but a failed assert, which may keep the other blanks from their points


class Junk:
    """Finds for each empty blank the junk that earns least by itself, and lets the rest run."""

    def __init__(
        self, master: Master, trial: Callable[[RebuiltNotebook, MasterCell], JunkTrial]
    ) -> None:
        self._master, self._trial = master, trial
        self._for_gap = cache(self._find)

    def filled(self, cells: Sequence[RebuiltCell]) -> list[RebuiltCell]:
        return [self._filled(cell) for cell in cells]

    def _filled(self, cell: RebuiltCell) -> RebuiltCell:
        if not (cell.slot and cell.slot.cloze and (gaps := empty_blanks(cell))):
            return cell
        answers = {gap: self._for_gap(cell.slot, gap) for gap in gaps}
        return replace(cell, source=retyped(cell.slot.cloze, cell.source, answers), saved=None)

    def _find(self, slot: MasterCell, gap: Gap) -> str:
        assert slot.cloze
        known = [each.text for each in gap.known if not each.right]
        guesses = ["None", *known, *(mutant.text for mutant in mutants(self._master, slot, gap))]
        caught = {}
        for text in guesses[:_MOST_CONSIDERED]:
            trial = self._trial(solved(self._master, {slot: slot.cloze.fill({gap: text})}), slot)
            if trial.is_caught and not trial.raised and not trial.earned:
                return text
            if trial.is_caught:
                caught[text] = trial
        if running := [text for text, trial in caught.items() if not trial.raised]:
            return min(running, key=lambda text: caught[text].earned)
        return max(caught, key=lambda text: caught[text].earned, default="None")


def empty_blanks(cell: RebuiltCell) -> list[Gap]:
    if not (cell.slot and cell.slot.cloze and BLANK in cell.source):
        return []
    typed = typed_answers(cell.slot.cloze, cell.source)
    return [gap for gap, text in typed.items() if text == BLANK]
