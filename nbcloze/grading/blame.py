"""Puts the real cause in place of misses that only follow from it. No score depends on this.

A check that never got to see a finished answer says nothing about it, so its hint would mislead.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from nbcloze.analysis.names import bound_names, read_names
from nbcloze.analysis.statements import statements
from nbcloze.analysis.syntax import parse, top_level
from nbcloze.grading.judging import UNDEFINED
from nbcloze.grading.runs import CellRun
from nbcloze.grading.shown_outputs import outputs_of
from nbcloze.master.model import Master, MasterCell
from nbcloze.master.unfilled_blanks import UNFILLED
from nbcloze.results import Miss, Missed, MissKind, Verdict
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook

_STUB = re.compile(r"raise NotImplementedError\b")


@dataclass(frozen=True)
class _Crash:
    """An answer cell that did not run to its end."""

    miss: Miss
    unwritten: frozenset[str]  # the names that the rest of it would have set or changed


class Blame:
    """Finds the causes in the run that a student is shown."""

    def __init__(self, master: Master, work: RebuiltNotebook, runs: Sequence[CellRun]) -> None:
        self._master, self._work, self._runs = master, work, runs

    def explained(self, test: MasterCell, verdict: Verdict) -> Verdict:
        has_blanks = any(miss.missed is Missed.BLANK for miss in verdict.misses)
        if not verdict.misses or has_blanks or not self._master.is_python:
            return verdict
        answers = next(each.answers for each in self._master.questions if test in each.tests)
        known = [miss for miss in verdict.misses if miss.missed is Missed.ANSWER]
        checks = [miss for miss in verdict.misses if miss not in known]
        raised = [miss for miss in checks if miss.kind is MissKind.RAISED]

        crash = next(self._crashes(test, answers), None)
        cause = crash and self._cause(crash.miss, answers)
        # Second marking has got past the crash, unless a check raised there too.
        is_past = verdict.remarked and (not raised or (cause and cause.kind is MissKind.EARLIER))
        if crash and cause and not is_past:
            unaffected = [m for m in checks if crash.unwritten.isdisjoint(_read_by(test, m))]
            misses = [cause, *(miss for miss in unaffected if miss not in raised)]
        else:
            fails_everywhere = not verdict.score and raised == checks
            misses = [self._of_check(miss, answers, fails_everywhere) for miss in checks]
        misses = [self._with_second_marking(miss, verdict) for miss in misses]
        return replace(verdict, misses=[*known, *dict.fromkeys(misses)])

    def _crashes(self, test: MasterCell, answers: Sequence[MasterCell]) -> Iterator[_Crash]:
        for cell, reports in zip(self._work.cells, self._runs, strict=True):
            slot = cell.slot or cell.continues
            crash = _crash(cell, slot, reports, self._work) if slot and slot in answers else None
            # An earlier cell that the test does not look at is practice.
            if crash and (slot is answers[-1] or crash.unwritten & read_names(test.source)):
                yield crash

    def _of_check(self, miss: Miss, answers: Sequence[MasterCell], fails_everywhere: bool) -> Miss:
        """An error is the check's own only if it comes from what the check asks for."""
        if miss.kind is not MissKind.RAISED:
            return miss
        if not miss.details:  # it was seen only in second marking
            return replace(miss, hint="")
        name, _, line = miss.details
        is_anywhere = name in ("NameError", "NotImplementedError") or (line and fails_everywhere)
        return self._cause(miss, answers) if is_anywhere else miss

    def _cause(self, error: Miss, answers: Sequence[MasterCell]) -> Miss:
        if error.kind is not MissKind.RAISED:
            return error
        name, message, line = error.details
        own = [cell.source for cell in self._work.cells if cell.slot in answers]
        if name == "NotImplementedError" and (_STUB.match(line) or message == UNFILLED):
            is_own = _STUB.match(line) and any(line in source for source in own)
            return Miss(Missed.RUN, MissKind.STUB if is_own else MissKind.EARLIER)
        if name == "NameError" and (undefined := UNDEFINED.fullmatch(message)):
            if answers and self._is_made_above(undefined[1], answers[0]):
                return Miss(Missed.RUN, MissKind.EARLIER)
            if not line:
                return Miss(Missed.RUN, MissKind.UNDEFINED, (undefined[1],))
        return Miss(Missed.RUN, MissKind.RAISED, error.details)

    def _is_made_above(self, name: str, answer: MasterCell) -> bool:
        above = (cell for cell in self._master.cells[: answer.index] if cell.kind == "code")
        return any(name in bound_names(cell.solved) for cell in above)

    def _with_second_marking(self, miss: Miss, verdict: Verdict) -> Miss:
        """With parts, an earlier mistake is never the whole story."""
        is_remarked = miss.kind is MissKind.EARLIER and self._master.parts and not verdict.holds
        return replace(miss, kind=MissKind.EARLIER_AND_OWN) if is_remarked else miss


def _crash(
    cell: RebuiltCell, slot: MasterCell, reports: CellRun, work: RebuiltNotebook
) -> _Crash | None:
    if stopped := next((each.result for each in reports if each.result.cause), None):
        miss = Miss(Missed.RUN, MissKind.STOPPED, (stopped.cause,))
        return _Crash(miss, _written_from(cell.source, slot, 0))
    error = next((each.reply.error for each in reports if each.reply.error), None)
    # Only what the page shows anyway is known to be free of secrets.
    shown = [each for each in outputs_of(reports) if error and each.get("ename") == error.type]
    if not (error and shown):
        return None
    is_written = any(error.notebook_line in each.source for each in work.cells)
    line = error.notebook_line if is_written else ""
    message = re.sub(r" \(\S+\.py, (line \d+)\)$", r" (\1)", shown[-1]["evalue"][:1000])
    miss = Miss(Missed.RUN, MissKind.RAISED, (error.type[:60], message, line))
    return _Crash(miss, _written_from(cell.source, slot, error.cell_line))


def _written_from(source: str, slot: MasterCell, line: int) -> frozenset[str]:
    def writes(code: str, start: int) -> frozenset[str]:
        rest = (each.writes for each in statements(code) if each.last_line >= start)
        return frozenset[str]().union(*rest)

    # Nothing of a cell with a syntax error has run, and little of it can be read.
    return writes(source, line) if parse(source) else writes(source, 0) | writes(slot.solved, 0)


def _read_by(test: MasterCell, miss: Miss) -> frozenset[str]:
    """The names that one check reads; where the checks cannot be told apart, that any does."""
    calls = [
        node.value
        for node in top_level(test.source)
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        if ast.unparse(node.value.func) == "expect"
    ]
    if miss.missed is Missed.CHECK and miss.number <= len(calls) == test.source.count("expect("):
        return read_names(ast.unparse(calls[miss.number - 1]))
    return read_names(test.source)
