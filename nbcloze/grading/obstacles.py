"""Telling the grader's obstacles from the student's mistakes, and which tests each one reaches."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from rapidfuzz.distance import OSA

from nbcloze.analysis.imports import imported_names
from nbcloze.analysis.names import bound_names, changed_names, read_names
from nbcloze.analysis.statements import statements
from nbcloze.execution.interface import Ending, Stop
from nbcloze.grading.judging import StepReport
from nbcloze.grading.runs import CellRun, Files, Run
from nbcloze.holds import Cause, Hold
from nbcloze.kernel.failures import Lack
from nbcloze.master.model import Master, MasterCell, Role
from nbcloze.submission.colab import without_colab
from nbcloze.submission.parsing import SavedRun
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook

OUTSIDE = Hold(Cause.REFUSED, "a file or folder outside its own")
_FIXED = {
    Lack.OUTSIDE: OUTSIDE,
    Lack.NETWORK: Hold(Cause.REFUSED, "the network"),
    Lack.KEYBOARD: Hold(Cause.REFUSED, "someone to type its input"),
    Lack.GPU: Hold(Cause.REFUSED, "a GPU"),
    Lack.PERMISSION: Hold(Cause.REFUSED, "the network, or a call to the system"),
    Lack.MEMORY: Hold(Cause.LIMIT, "it asked for more memory than it may have"),
    Lack.FILE_SIZE: Hold(Cause.LIMIT, "it wrote a larger file than it may"),
    Lack.ROOM: Hold(Cause.MACHINE, "the machine ran out of disk space, files or processes"),
}
_PROGRAM = Hold(Cause.REFUSED, "a program that is missing or may not be run")
_BUSY = Hold(Cause.MACHINE, "the machine was too busy for a test that measures time")
_SLOW = Hold(Cause.TIME, "a cell finished in the saved notebook, but ran out of time here")
_UNNAMED = "(unnamed)"
_SHORTEST_TYPO = 5  # letters; shorter names are one slip from many others


@dataclass(frozen=True)
class Obstacle:
    """Something other than its own mistake that stopped a cell."""

    hold: Hold
    line: int = 0  # from which the cell did not run


class Obstacles:
    """Reads the runs of one student's notebook."""

    def __init__(self, master: Master, work: RebuiltNotebook, files: Files) -> None:
        self._master = master
        self._text = "\n".join(cell.source for cell in work.cells if cell.by_student)
        self._masters_code = "\n".join(c.source for c in master.cells if c.kind == "code")
        self._files = {PureWindowsPath(name).name for name in files}
        self._modules = {name for cell in work.cells for name in imported_names(cell.source)}
        self._unrun = _unrun_names(work)

    def find(self, run: Run) -> dict[int, Obstacle]:
        """By the cell's place in the run."""
        found, latest, is_in_step = {}, 0, True
        for at, (cell, reports) in enumerate(run):
            saved = cell.saved
            # An answer that was run after this cell may have been changed since.
            is_stale = bool(saved and saved.count and saved.count < latest)
            ran_cleanly = bool(saved and not saved.error and is_in_step and not is_stale)
            if obstacle := self._in_cell(run, reports, saved, ran_cleanly=ran_cleanly):
                found[at] = obstacle
            elif ran_cleanly and cell.by_student and any(r.errors for r in reports):
                is_in_step = False  # the saved run is not of this code, so it shows nothing more
            if saved and saved.count and cell.slot and cell.slot.role is Role.ANSWER:
                latest = max(latest, saved.count)
        return found

    def holds(self, run: Run) -> dict[MasterCell, Hold]:
        """For each test that depends on an obstacle, that obstacle's hold."""
        found = self.find(run)
        holds: dict[MasterCell, Hold] = {}
        spoilt: dict[str, Hold] = {}  # names that are missing or wrong because of one
        unseen = None  # an obstacle since the last test, whose effect no name shows
        for at, cell in enumerate(run.cells if found else ()):
            if cell.kind != "code":
                continue
            is_test = cell.slot and cell.slot.role is Role.TEST
            source = cell.slot.source if cell.slot and is_test else cell.source
            inherited = next((spoilt[n] for n in sorted(read_names(source) & spoilt.keys())), None)
            inherited = inherited or (spoilt.get("*") if _lacks_a_name(run.reports[at]) else None)
            own = found.get(at)
            if cell.slot and is_test:
                if hold := (own.hold if own else inherited or unseen):
                    holds[cell.slot] = hold
                continue
            if cell.slot and cell.slot.role is Role.ANSWER and self._follows_a_test(cell.slot):
                unseen = None
            if own and self._may_act_unseen(cell, own):
                unseen = own.hold
            for name in bound_names(source):
                spoilt.pop(name, None)
            if hold := inherited or (own.hold if own else None):
                line = own.line if own and not inherited else 0
                spoilt |= dict.fromkeys(self._written_from(source, line), hold)
        return holds

    def _in_cell(
        self, run: Run, reports: CellRun, saved: SavedRun | None, *, ran_cleanly: bool
    ) -> Obstacle | None:
        for report in reports:
            witnessed = ran_cleanly and not report.hidden  # the student never ran hidden tests
            if hold := _stop(report, saved, ran_cleanly=witnessed):
                return Obstacle(hold)
            for error in report.errors:
                if saved and not report.hidden and saved.error == error.get("type"):
                    continue  # it failed in this way for the student too
                is_shown = run.options.shown and not report.hidden
                if hold := self._of_error(error, ran_cleanly=witnessed, is_shown=is_shown):
                    line = error.get("cell_line")
                    return Obstacle(hold, line if isinstance(line, int) else 0)
            if report.result.answer.get("lacks_a_program"):
                return Obstacle(_PROGRAM)
        return None

    def _of_error(
        self, error: Mapping[str, Any], *, ran_cleanly: bool, is_shown: bool
    ) -> Hold | None:
        def named(subject: object) -> str:
            """Words from a run with secrets reach the page only if they are the student's."""
            text = str(subject)[:100]
            return text if text and (is_shown or text in self._text) else _UNNAMED

        lack, lacking = str(error.get("lack")), str(error.get("lacking"))
        is_theirs = error.get("by_student") or ran_cleanly
        if lack == Lack.LIBRARY and is_theirs and (ran_cleanly or not self._is_misspelt(lacking)):
            return Hold(Cause.LIBRARY, named(lacking))
        name = PureWindowsPath(lacking).name
        if lack == Lack.FILE and is_theirs and (ran_cleanly or self._may_be_their_file(name)):
            return Hold(Cause.FILE, named(name))
        if lack in _FIXED:
            return _FIXED[Lack(lack)]
        if str(error.get("name")) in self._unrun:
            return Hold(Cause.SKIPPED, named(error["name"]))
        if ran_cleanly and error.get("by_student") and error.get("may_be_a_version"):
            return Hold(Cause.DIFFERENCE, str(error.get("type"))[:60] if is_shown else "an error")
        return None

    def _is_misspelt(self, module: str) -> bool:
        known = {
            *sys.stdlib_module_names,
            *re.findall(r"(?:import|from) (\w+)", self._masters_code),
        }
        return len(module) >= _SHORTEST_TYPO and _is_near(module, known)

    def _may_be_their_file(self, name: str) -> bool:
        """Not a slip in the name of a given file, nor one that an answer should have written."""
        if name in self._files:
            return True  # by a path of their own
        return not _is_near(name, self._files) and not (name and name in self._masters_code)

    def _follows_a_test(self, slot: MasterCell) -> bool:
        return any(question.answers[:1] == (slot,) for question in self._master.questions)

    def _may_act_unseen(self, cell: RebuiltCell, obstacle: Obstacle) -> bool:
        """As an answer that draws or writes a file does, or any shell command."""
        if not cell.slot or cell.slot.role is not Role.ANSWER:
            return obstacle.hold == _PROGRAM
        tests = next((q.tests for q in self._master.questions if cell.slot in q.answers), ())
        return not any(bound_names(cell.slot.solved) & read_names(test.source) for test in tests)

    def _written_from(self, source: str, line: int) -> set[str]:
        rest = [each.source for each in statements(source) if each.last_line >= line]
        changed = {name for each in rest for name in changed_names(each)} - self._modules
        return changed.union(*map(bound_names, rest))


def _stop(report: StepReport, saved: SavedRun | None, *, ran_cleanly: bool) -> Hold | None:
    result = report.result
    was_interrupted = saved and saved.error == "KeyboardInterrupt"  # an endless loop, for them too
    if result.ending is Ending.NOT_REACHED or result.stop is Stop.NOTEBOOK_TIME:
        return Hold(Cause.TIME, "the notebook's time ran out")
    if result.stop is Stop.MACHINE:
        return Hold(Cause.MACHINE, f"a cell was stopped each time because {result.cause}")
    if result.stop is Stop.LIMIT and not was_interrupted:
        return Hold(Cause.LIMIT, result.cause)
    if result.stop is Stop.CELL_TIME and ran_cleanly:
        return _SLOW
    if result.stop is Stop.DIED and ran_cleanly:
        return Hold(Cause.DIFFERENCE, "a crash")
    was_starved = result.answer.get("disturbed") and result.answer.get("starved")
    return _BUSY if was_starved else None


def _lacks_a_name(reports: CellRun) -> bool:
    return any(error.get("type") == "NameError" for each in reports for error in each.errors)


def _is_near(name: str, others: set[str]) -> bool:
    return any(OSA.distance(name.lower(), other.lower()) <= 1 for other in others)


def _unrun_names(work: RebuiltNotebook) -> set[str]:
    """Those that only skipped lines, or the student's version of a read-only cell, would bind."""
    own = [cell for cell in work.cells if cell.by_student and cell.kind != "markdown"]
    run = [without_colab(cell.source) for cell in work.cells if cell.kind == "code"]
    written = {
        name
        for cell in own
        if cell.kind == "code" or cell.note
        for name in bound_names(cell.source)
    }
    return written.difference(*map(bound_names, run))
