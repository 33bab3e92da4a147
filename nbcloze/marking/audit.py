"""Testing a master's tests."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from nbcloze.execution.interface import Executor
from nbcloze.marking.attempts import Verdicts
from nbcloze.marking.leaks import leaks
from nbcloze.marking.marker import Marker
from nbcloze.marking.mutants import Mutant, mutants
from nbcloze.marking.tolerances import knife_edges, with_tighter_asserts
from nbcloze.notebooks.cloze import BLANK, Gap, Known
from nbcloze.notebooks.master import MasterCell
from nbcloze.notebooks.rebuild import from_answers, solved

_OTHER_SEEDS = (1, 2, 3)


class Kind(StrEnum):
    MASTER = "master"
    LEFT = "left empty"
    WRONG = "wrong"
    RIGHT = "right"
    MUTANT = "mutants"
    STEADY = "steady"
    LEAK = "secret"


@dataclass(frozen=True)
class Result:
    kind: Kind
    cell: MasterCell
    finding: str = ""  # empty if all is well
    line: int = 0


Trial = Callable[[], list[Result]]


class Audit:
    def __init__(self, marker: Marker, executor: Executor) -> None:
        self._marker, self._master = marker, marker.master
        self._executor = executor
        self._patience = 5 + 3 * marker.seconds  # a mutant may loop for ever

    def trials(self) -> Iterator[Trial]:
        """Independent pieces of work, to be run side by side."""
        yield self._masters_own
        if self._marker.faults:
            return  # the rest would rest on a broken key
        yield from (self._untouched, self._leaks, self._tolerances)
        yield from (partial(self._other_seed, seed) for seed in _OTHER_SEEDS)
        for slot in self._master.answers:
            if slot.kind != "code" or slot.is_manual or not slot.cloze:
                continue
            for gap in slot.cloze.gaps:
                yield partial(self._left, slot, gap)
                yield from (partial(self._known, slot, gap, known) for known in gap.known)
                yield from (
                    partial(self._mutant, slot, gap, mutant)
                    for mutant in mutants(self._master, slot, gap)
                )

    def _masters_own(self) -> list[Result]:
        if self._marker.faults:
            return [Result(Kind.MASTER, test, key.fault) for test, key in self._marker.key.items()]
        verdicts = self._marker.trial(solved(self._master), None)
        return _full_marks(Kind.MASTER, verdicts, "the master's answers fail when run again")

    def _untouched(self) -> list[Result]:
        verdicts = self._marker.trial(from_answers(self._master, {}), None)
        finding = "the untouched release earns points"
        return [Result(Kind.LEFT, test, finding * (v.score > 0)) for test, v in verdicts.items()]

    def _leaks(self) -> list[Result]:
        found = [Result(Kind.LEAK, cell, text, line) for cell, line, text in leaks(self._master)]
        leaky = {result.cell for result in found}
        cells = (*self._master.answers, *self._master.tests)
        return found + [Result(Kind.LEAK, cell) for cell in cells if cell not in leaky]

    def _tolerances(self) -> list[Result]:
        found = [
            Result(Kind.STEADY, test, finding)
            for test, key in self._marker.key.items()
            for finding in knife_edges(list(key.checks))
        ]
        if tighter := with_tighter_asserts(self._master):
            with closing(Marker(tighter, self._marker.files, self._executor)) as marker:
                edge = "the master only just meets a tolerance: "
                found += [
                    Result(Kind.STEADY, t, edge + k.fault) for t, k in marker.key.items() if k.fault
                ]
        return found

    def _other_seed(self, seed: int) -> list[Result]:
        verdicts = self._marker.trial(solved(self._master), None, seed=seed)
        return _full_marks(
            Kind.STEADY, verdicts, f"the master's answers fail under random seed {seed}"
        )

    def _left(self, slot: MasterCell, gap: Gap) -> list[Result]:
        lost = _lost(self._try(slot, gap, BLANK if gap.is_blank else "raise NotImplementedError()"))
        return [
            Result(Kind.LEFT, slot, "" if lost else "leaving this empty costs nothing", gap.line)
        ]

    def _known(self, slot: MasterCell, gap: Gap, known: Known) -> list[Result]:
        name = known.text.split("\n")[0]
        if known.right:
            assert slot.cloze
            work = solved(self._master, {slot: slot.cloze.fill({gap: known.text})})
            lost = _lost(dict(self._marker.mark(work).verdicts))
            finding = f"the right answer {name} loses points in {lost[0].name}" if lost else ""
            return [Result(Kind.RIGHT, slot, finding, known.line)]
        verdicts = self._try(slot, gap, known.text)
        hints = [miss.hint for verdict in verdicts.values() for miss in verdict.misses]
        finding = ""
        if not _lost(verdicts):
            finding = f"the wrong answer {name} keeps full marks"
        elif not known.hint or known.hint not in hints:
            finding = f"the wrong answer {name} draws no hint of its own"
        return [Result(Kind.WRONG, slot, finding, known.line)]

    def _mutant(self, slot: MasterCell, gap: Gap, mutant: Mutant) -> list[Result]:
        finding = "" if _lost(self._try(slot, gap, mutant.text)) else f"survives: {mutant.change}"
        return [Result(Kind.MUTANT, slot, finding, mutant.line)]

    def _try(self, slot: MasterCell, gap: Gap, text: str) -> Verdicts:
        # Only its own part counts: second marking would give back what later parts lose.
        assert slot.cloze
        work = solved(self._master, {slot: slot.cloze.fill({gap: text})})
        return self._marker.trial(work, slot.part, patience=self._patience)


def _lost(verdicts: Verdicts) -> list[MasterCell]:
    return [test for test, verdict in verdicts.items() if verdict.score < (test.points or 0)]


def _full_marks(kind: Kind, verdicts: Verdicts, finding: str) -> list[Result]:
    return [Result(kind, test, finding if test in _lost(verdicts) else "") for test in verdicts]
