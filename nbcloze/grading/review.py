"""What the text of the answers adds to the tests' verdicts: unfilled blanks and known mistakes."""

from collections.abc import Mapping
from dataclasses import replace

from nbcloze.analysis.names import bound_names, read_names
from nbcloze.analysis.tokens import has_code
from nbcloze.grading.empty_blanks import empty_blanks
from nbcloze.master.model import Master, MasterCell, Question
from nbcloze.master.unfilled_blanks import unfilled_lines
from nbcloze.results import Miss, Missed, MissKind, Verdict
from nbcloze.submission.blank_answers import known_mistakes
from nbcloze.submission.rebuilding import RebuiltNotebook
from nbcloze.submission.similarity import is_untouched

Verdicts = dict[MasterCell, Verdict]


def review(
    master: Master, work: RebuiltNotebook, verdicts: Mapping[MasterCell, Verdict]
) -> Verdicts:
    reviewed = dict(verdicts)
    for question in master.questions:
        tests = [test for test in question.tests if test in verdicts]
        if not tests or not question.answers:
            continue
        lost = [test for test in tests if not verdicts[test].passed]
        blanks = _unfilled(question, work) if master.is_python else []
        is_untouched = is_unattempted(question, work)
        if blanks and (is_untouched or (lost and _has_no_blank_filled(question, work))):
            # Tests that all pass around a blank are too weak to be believed.
            reviewed |= dict.fromkeys(lost or tests, Verdict(0, blanks, attempted=False))
        elif blanks:
            for test in lost:
                misses = [*blanks, *_known_mistakes(question, work)]
                attempted = bool(verdicts[test].score or verdicts[test].holds or misses != blanks)
                reviewed[test] = replace(verdicts[test], misses=misses, attempted=attempted)
        elif lost and is_untouched:
            nothing = [test for test in lost if not verdicts[test].score]
            reviewed |= dict.fromkeys(nothing, Verdict(0, attempted=False))
        elif lost:
            misses = [*_known_mistakes(question, work), *verdicts[lost[0]].misses]
            reviewed[lost[0]] = replace(verdicts[lost[0]], misses=misses)
    return reviewed


def is_unattempted(question: Question, work: RebuiltNotebook) -> bool:
    """Whether its answers are as released, and no cell beside them could stand in."""
    if not all(is_untouched(work.source_of(slot), slot) for slot in question.answers):
        return False
    added = work.beside(question.answers[0], question.tests[0])
    code = [cell.source for cell in added if cell.kind == "code" and has_code(cell.source)]
    if _unfilled(question, work):
        return not any(
            bound_names(each) & bound_names(s.solved) for each in code for s in question.answers
        )
    return not code


def _has_no_blank_filled(question: Question, work: RebuiltNotebook) -> bool:
    """Then whatever the tests gave came from given code, or from junk."""
    cells = [cell for cell in work.cells if cell.slot in question.answers]
    return all(
        is_untouched(cell.source, cell.slot) or empty_blanks(cell) == cell.slot.cloze.gaps
        for cell in cells
        if cell.slot and cell.slot.cloze
    )


def _unfilled(question: Question, work: RebuiltNotebook) -> list[Miss]:
    tested = frozenset[str]().union(*(read_names(test.source) for test in question.tests))
    misses = []
    for slot in (slot for slot in question.answers if slot not in work.never_had):
        # An earlier cell that the tests do not look at is practice.
        if slot is question.answers[-1] or bound_names(slot.solved) & tested:
            source = work.source_of(slot)
            for number in unfilled_lines(source, slot):
                line = source.split("\n")[number - 1].strip()[:300]
                misses.append(Miss(Missed.BLANK, MissKind.TEXT, (line,), number))
    return misses


def _known_mistakes(question: Question, work: RebuiltNotebook) -> list[Miss]:
    mistakes = {
        known.hint: Miss(Missed.ANSWER, MissKind.TEXT, (known.text,), hint=known.hint)
        for slot in question.answers
        if slot.cloze
        for known in known_mistakes(slot.cloze, work.source_of(slot))
        if known.hint
    }
    return list(mistakes.values())
