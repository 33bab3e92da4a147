"""Telling the grader's obstacles from the student's mistakes, and which tests each one reaches."""

import re
import sys
from dataclasses import dataclass
from pathlib import PureWindowsPath

from rapidfuzz.distance import OSA

from nbcloze.analysis.imports import imported_names
from nbcloze.analysis.loops import has_endless_loop
from nbcloze.analysis.names import bound_names, changed_names, read_names
from nbcloze.analysis.statements import statements
from nbcloze.execution.interface import Ending, Stop
from nbcloze.grading.reports import StepReport
from nbcloze.grading.runs import CellRun, Files, Run
from nbcloze.kernel.protocol import Failure, Lack
from nbcloze.master.model import Master, MasterCell, Role
from nbcloze.results import Hold, HoldKind
from nbcloze.submission.colab import UPLOADED, without_colab
from nbcloze.submission.parsing import SavedRun
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook

_LACKS = {
    Lack.OUTSIDE: HoldKind.OUTSIDE_FILE,
    Lack.NETWORK: HoldKind.NETWORK,
    Lack.KEYBOARD: HoldKind.KEYBOARD,
    Lack.GPU: HoldKind.GPU,
    Lack.PERMISSION: HoldKind.SYSTEM_CALL,
    Lack.MEMORY: HoldKind.ALLOCATION,
    Lack.FILE_SIZE: HoldKind.FILE_SIZE,
    Lack.ROOM: HoldKind.NO_ROOM,
}
_NAMES_A_FILE = re.compile(r"!.*[./]")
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
        self._own_code = [c.source for c in work.cells if c.by_student and c.kind == "code"]

    def find(self, run: Run) -> dict[int, Obstacle]:
        """By the cell's place in the run."""
        found, latest, is_in_step = {}, 0, True
        for at, (cell, reports) in enumerate(run):
            saved = cell.saved
            # An answer that was run after this cell may have been changed since.
            is_stale = bool(saved and saved.count and saved.count < latest)
            ran_cleanly = bool(saved and not saved.error and is_in_step and not is_stale)
            if obstacle := self._in_cell(run, cell, reports, ran_cleanly=ran_cleanly):
                found[at] = obstacle
            elif self._guesses_an_upload(cell):
                found[at] = Obstacle(Hold(HoldKind.SKIPPED_CODE, ("files.upload",)))
            elif ran_cleanly and cell.by_student and any(r.reply.errors for r in reports):
                is_in_step = False  # the saved run is not of this code, so it shows nothing more
            if saved and saved.count and cell.slot and cell.slot.role is Role.ANSWER:
                latest = max(latest, saved.count)
        return found

    def kinds(self, run: Run) -> set[HoldKind]:
        return {obstacle.hold.kind for obstacle in self.find(run).values()}

    def lacks_a_file(self, run: Run) -> bool:
        return not self.kinds(run).isdisjoint((HoldKind.FILE, HoldKind.OUTSIDE_FILE))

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
        self, run: Run, cell: RebuiltCell, reports: CellRun, *, ran_cleanly: bool
    ) -> Obstacle | None:
        saved = cell.saved
        for report in reports:
            witnessed = ran_cleanly and not report.hidden  # the student never ran hidden tests
            is_runaway = report.result.stop is Stop.LIMIT and self._reaches_an_endless_loop(cell)
            if not is_runaway and (hold := _stop(report, saved, ran_cleanly=witnessed)):
                return Obstacle(hold)
            for error in report.reply.errors:
                if saved and not report.hidden and saved.error == error.type:
                    continue  # it failed in this way for the student too
                is_shown = run.options.shown and not report.hidden
                if hold := self._of_error(error, ran_cleanly=witnessed, is_shown=is_shown):
                    return Obstacle(hold, error.cell_line)
            if report.reply.lacks_a_program:
                return Obstacle(Hold(HoldKind.PROGRAM))
        return None

    def _of_error(self, error: Failure, *, ran_cleanly: bool, is_shown: bool) -> Hold | None:
        def naming(kind: HoldKind, subject: str) -> Hold:
            """Words from a run with secrets reach the page only if they are the student's."""
            text = subject[:100]
            return Hold(kind, (text if text and (is_shown or text in self._text) else _UNNAMED,))

        file = PureWindowsPath(error.lacking).name
        if error.lack is Lack.LIBRARY:
            if ran_cleanly or (error.by_student and not self._is_misspelt(error.lacking)):
                return naming(HoldKind.LIBRARY, error.lacking)
        elif error.lack is Lack.FILE:
            if ran_cleanly or (error.by_student and self._may_be_their_file(file)):
                return naming(HoldKind.FILE, file)
        elif error.lack:
            return Hold(_LACKS[error.lack])
        if error.undefined_name in self._unrun:
            return naming(HoldKind.SKIPPED_CODE, error.undefined_name)
        if not (ran_cleanly and error.by_student and error.may_be_a_version):
            return None
        if is_shown:
            return Hold(HoldKind.NEW_ERROR, (error.type[:60],))
        return Hold(HoldKind.NEW_HIDDEN_ERROR)

    def _reaches_an_endless_loop(self, cell: RebuiltCell) -> bool:
        """Such a loop may fill the memory before its time is up."""
        read = read_names(cell.slot.source if cell.slot and not cell.by_student else cell.source)
        reached = (own for own in self._own_code if own == cell.source or bound_names(own) & read)
        return any(map(has_endless_loop, reached))

    def _guesses_an_upload(self, cell: RebuiltCell) -> bool:
        """Whether its upload could be any of several files, since the student's code names none."""
        data = [name for name in self._files if not name.endswith((".md", ".py", ".ipynb"))]
        is_unclear = len(data) > 1 and not any(name in self._text for name in data)
        return is_unclear and cell.kind == "code" and UPLOADED in without_colab(cell.source)

    def _is_misspelt(self, module: str) -> bool:
        known = {
            *sys.stdlib_module_names,
            *re.findall(r"(?:import|from) (\w+)", self._masters_code),
        }
        is_miscased = module.lower() in known
        return is_miscased or (len(module) >= _SHORTEST_TYPO and _is_near(module, known))

    def _may_be_their_file(self, name: str) -> bool:
        """Not a slip in the name of a given file, nor one that an answer should have written."""
        if name in self._files:
            return True  # by a path of their own
        return not _is_near(name, self._files) and not (name and name in self._masters_code)

    def _follows_a_test(self, slot: MasterCell) -> bool:
        return any(question.answers[:1] == (slot,) for question in self._master.questions)

    def _may_act_unseen(self, cell: RebuiltCell, obstacle: Obstacle) -> bool:
        """As an answer that draws or writes a file does, or a shell command on a file."""
        if not cell.slot or cell.slot.role is not Role.ANSWER:
            return obstacle.hold.kind is HoldKind.PROGRAM and bool(
                _NAMES_A_FILE.search(cell.source)
            )
        tests = self._master.tests_of(cell.slot)
        return not any(bound_names(cell.slot.solved) & read_names(test.source) for test in tests)

    def _written_from(self, source: str, line: int) -> set[str]:
        rest = [each.source for each in statements(source) if each.last_line >= line]
        changed = {name for each in rest for name in changed_names(each)} - self._modules
        return changed.union(*map(bound_names, rest))


def _stop(report: StepReport, saved: SavedRun | None, *, ran_cleanly: bool) -> Hold | None:
    result = report.result
    was_interrupted = saved and saved.error == "KeyboardInterrupt"  # an endless loop, for them too
    if result.ending is Ending.NOT_REACHED or result.stop is Stop.NOTEBOOK_TIME:
        return Hold(HoldKind.NOTEBOOK_TIME)
    if result.stop is Stop.MACHINE:
        return Hold(HoldKind.DISTURBED, (result.cause,))
    if result.stop is Stop.LIMIT and not was_interrupted:
        return Hold(HoldKind.LIMIT, (result.cause,))
    if result.stop is Stop.CELL_TIME and ran_cleanly:
        return Hold(HoldKind.SLOW_CELL)
    if result.stop is Stop.DIED and ran_cleanly:
        return Hold(HoldKind.NEW_CRASH)
    return Hold(HoldKind.BUSY) if report.reply.starved else None


def _lacks_a_name(reports: CellRun) -> bool:
    return any(error.type == "NameError" for each in reports for error in each.reply.errors)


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
