"""Tries a master's tests on right, wrong and empty answers, and reports their weaknesses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from nbcloze.analysis.tokens import has_code
from nbcloze.audit.leaks import leaks
from nbcloze.audit.tolerances import knife_edges, with_tighter_asserts
from nbcloze.execution.interface import Executor
from nbcloze.grading.mutants import Mutant, mutants
from nbcloze.grading.notebook_grader import NotebookGrader
from nbcloze.grading.review import Verdicts
from nbcloze.master.blanks import BLANK, Gap, KnownAnswer
from nbcloze.master.model import MasterCell
from nbcloze.render.wording import miss_label, miss_text
from nbcloze.submission.rebuilding import RebuiltNotebook, from_answers, solved

_OTHER_SEEDS = (1, 2, 3)
_LONGEST = 120  # characters of an answer or a value in a finding


class Kind(StrEnum):
    """The kinds of check that an audit makes."""

    MASTER = "master"
    LEFT = "left empty"
    WRONG = "wrong"
    RIGHT = "right"
    MUTANT = "mutants"
    STEADY = "steady"
    LEAK = "secret"


@dataclass(frozen=True)
class AuditCheck:
    """The result of one check on one cell of a master."""

    kind: Kind
    cell: MasterCell
    finding: str = ""  # empty if all is well
    line: int = 0


Trial = Callable[[], list[AuditCheck]]


class Audit:
    """Plans and runs the checks of one master."""

    def __init__(self, grader: NotebookGrader, executor: Executor) -> None:
        self._grader, self._master = grader, grader.master
        self._executor = executor
        self._patience = grader.patience  # a mutant may loop for ever

    def trials(self) -> Iterator[Trial]:
        """Independent pieces of work, to be run side by side."""
        yield from (self._masters_own, self._leaks)
        if self._grader.faults:
            return  # the rest would rest on a broken key
        yield from (self._untouched, self._tolerances, self._other_seeds)
        for slot in self._master.answers:
            if slot.kind != "code" or slot.is_manual or not slot.cloze:
                continue
            for gap in (gap for gap in slot.cloze.gaps if gap.is_blank or has_code(gap.solution)):
                yield partial(self._left, slot, gap)
                for known in gap.known:
                    yield partial(self._right if known.right else self._wrong, slot, gap, known)
                for mutant in mutants(self._master, slot, gap):
                    yield partial(self._mutant, slot, gap, mutant)

    def _masters_own(self) -> list[AuditCheck]:
        if not self._grader.faults:
            verdicts = self._grader.trial(solved(self._master), None)
            lost = _lost(verdicts)
            finding = "the master's answers fail when they are run again"
            return [
                AuditCheck(Kind.MASTER, test, finding if test in lost else "") for test in verdicts
            ]
        results = []
        for test, key in self._grader.key.items():
            finding = f"the master fails this test: {key.fault}" if key.fault else ""
            results.append(AuditCheck(Kind.MASTER, test, finding))
        for error in self._grader.errors[:1]:  # the likely cause
            cell = next(cell for cell in self._master.cells if error.startswith(f"{cell.name}: "))
            cause = error.removeprefix(f"{cell.name}: ")
            results.append(AuditCheck(Kind.MASTER, cell, f"the master stops here: {cause}"))
        return results

    def _untouched(self) -> list[AuditCheck]:
        verdicts = self._grader.trial(from_answers(self._master, {}), None, patience=self._patience)
        finding = "the untouched release earns points"
        return [
            AuditCheck(Kind.LEFT, test, finding if verdict.earned > 0 else "")
            for test, verdict in verdicts.items()
        ]

    def _leaks(self) -> list[AuditCheck]:
        found = [
            AuditCheck(Kind.LEAK, cell, text, line) for cell, line, text in leaks(self._master)
        ]
        leaky = {result.cell for result in found}
        cells = (*self._master.answers, *self._master.tests)
        return [*dict.fromkeys(found), *(AuditCheck(Kind.LEAK, c) for c in cells if c not in leaky)]

    def _tolerances(self) -> list[AuditCheck]:
        edges = {test: [*knife_edges(key.checks)] for test, key in self._grader.key.items()}
        if tighter := with_tighter_asserts(self._master):
            grader = NotebookGrader(tighter, self._grader.files, self._executor)
            for test, key in grader.key.items():
                if key.fault:
                    finding = f"the master only just passes; a little tighter fails {key.fault}"
                    edges[self._master.cells[test.index]].append(finding)
        results = []
        for test, findings in edges.items():
            results += [AuditCheck(Kind.STEADY, test, finding) for finding in findings]
            if not findings:
                results.append(AuditCheck(Kind.STEADY, test))
        return results

    def _other_seeds(self) -> list[AuditCheck]:
        work = solved(self._master)
        lost = {seed: _lost(self._grader.trial(work, None, seed=seed)) for seed in _OTHER_SEEDS}
        results = []
        for test in self._master.tests:
            seeds = ", ".join(str(seed) for seed in lost if test in lost[seed])
            finding = f"the master's answers lose points with another random seed: {seeds}"
            results.append(AuditCheck(Kind.STEADY, test, finding if seeds else ""))
        return results

    def _left(self, slot: MasterCell, gap: Gap) -> list[AuditCheck]:
        finding = "" if self._matters(slot, gap) else "leaving this empty costs nothing"
        return [AuditCheck(Kind.LEFT, slot, finding, gap.line)]

    def _right(self, slot: MasterCell, gap: Gap, known: KnownAnswer) -> list[AuditCheck]:
        verdicts = self._grader.trial(self._with(slot, gap, known.text), slot.part)
        finding = ""
        if lost := _lost(verdicts):
            finding = f"the right answer {_short(known.text)} loses points in {lost[0].name}"
            for miss in verdicts[lost[0]].misses[:1]:
                finding += f" ({miss_label(miss)}: {_short(miss_text(miss))})"
        return [AuditCheck(Kind.RIGHT, slot, finding, known.line)]

    def _wrong(self, slot: MasterCell, gap: Gap, known: KnownAnswer) -> list[AuditCheck]:
        verdicts = self._try(slot, gap, known.text)
        problem = ""
        if not _lost(verdicts):
            problem = "keeps full marks"
        elif not known.hint:
            problem = "has no hint"
        elif all(known.hint != miss.hint for each in verdicts.values() for miss in each.misses):
            problem = "does not draw its hint"
        finding = f"the wrong answer {_short(known.text)} {problem}" if problem else ""
        return [AuditCheck(Kind.WRONG, slot, finding, known.line)]

    def _mutant(self, slot: MasterCell, gap: Gap, mutant: Mutant) -> list[AuditCheck]:
        if _lost(self._try(slot, gap, mutant.text)):
            return [AuditCheck(Kind.MUTANT, slot, "", mutant.line)]
        if not self._matters(slot, gap):
            return []  # every mutant survives, and `_left` says why
        return [AuditCheck(Kind.MUTANT, slot, f"survives: {mutant.change}", mutant.line)]

    def _matters(self, slot: MasterCell, gap: Gap) -> bool:
        empty = BLANK if gap.is_blank else "raise NotImplementedError()"
        return bool(_lost(self._try(slot, gap, empty)))

    def _try(self, slot: MasterCell, gap: Gap, text: str) -> Verdicts:
        """Only its own part counts, since second marking gives back what later parts lose."""
        return self._grader.trial(self._with(slot, gap, text), slot.part, patience=self._patience)

    def _with(self, slot: MasterCell, gap: Gap, text: str) -> RebuiltNotebook:
        assert slot.cloze
        return solved(self._master, {slot: slot.cloze.fill({gap: text})})


def _lost(verdicts: Verdicts) -> list[MasterCell]:
    return [test for test, verdict in verdicts.items() if verdict.earned < (test.points or 0)]


def _short(text: str) -> str:
    first, *rest = text.strip().split("\n")
    is_cut = rest or len(first) > _LONGEST
    return f"{first[:_LONGEST]} ..." if is_cut else first
