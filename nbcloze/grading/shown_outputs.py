"""The outputs that a student may see. They never depend on what a hidden test gave their code.

Code can keep its inputs in a variable or a file, and print them later. So outputs that follow such
a test come from a run without hidden tests, unless they are the very outputs that the master had.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nbcloze.execution.interface import Output
from nbcloze.grading.compiling import CompiledTest
from nbcloze.grading.runs import CellRun, Files, Purpose, Run, Runner
from nbcloze.master.model import MasterCell, Role
from nbcloze.submission.rebuilding import RebuiltCell


class Shown:
    """Takes what hidden tests may have left out of a student's run."""

    def __init__(
        self, runner: Runner, tests: Mapping[MasterCell, CompiledTest], masters: Run
    ) -> None:
        self._runner, self._tests = runner, tests
        self._with_figures = masters.with_figures
        self._masters = {cell.slot: outputs_of(reports) for cell, reports in masters}
        if any(test.shares_secrets for test in tests.values()):
            self._masters = {}  # its own outputs may show them

    def reports(self, run: Run, files: Files) -> Sequence[CellRun]:
        """For each cell. Those of a test may be from a run of its visible lines alone."""
        first = next((at for at, cell in enumerate(run.cells) if self._passes_secrets(cell)), None)
        if first is None:
            return run.reports
        doubtful = [
            at
            for at, (cell, reports) in enumerate(run)
            if at >= first and self._may_show_secrets(cell, reports, is_first=at == first)
        ]
        if not doubtful:
            return run.reports
        cells = [_as_released(cell) for cell in run.cells[: doubtful[-1] + 1]]
        undrawn = self._with_figures - {run.cells[at].slot for at in doubtful}
        options = replace(
            run.options, purpose=Purpose.OUTPUTS, undrawn=undrawn, endless=run.timed_out
        )
        again = self._runner.run(cells, files, options)
        return [
            _ending_as(reports, again.reports[at]) if at in doubtful else reports
            for at, reports in enumerate(run.reports)
        ]

    def _passes_secrets(self, cell: RebuiltCell) -> bool:
        return any(test.passes_secrets for slot, test in self._tests.items() if slot is cell.slot)

    def _may_show_secrets(self, cell: RebuiltCell, reports: CellRun, *, is_first: bool) -> bool:
        if is_first:  # what ran before its first hidden piece is safe
            reports = reports[
                next((at for at, r in enumerate(reports) if r.hidden), len(reports)) :
            ]
        outputs = outputs_of(reports)
        is_test = cell.slot in self._tests
        has_message = is_test and any(r.has_message for r in reports if not r.hidden)
        return has_message or bool(outputs and outputs != self._masters.get(cell.slot))


def outputs_of(reports: CellRun) -> list[Output]:
    return [output for report in reports if not report.hidden for output in report.result.outputs]


def _ending_as(judged: CellRun, shown: CellRun) -> CellRun:
    """Why a cell was stopped is told as it was in the run that counts."""
    stopped = next((report.result for report in judged if report.result.stop), None)
    if not (stopped and shown):
        return shown
    result = replace(stopped, outputs=shown[0].result.outputs, reply=shown[0].reply)
    return [replace(shown[0], result=result), *shown[1:]]


def _as_released(cell: RebuiltCell) -> RebuiltCell:
    """A test's visible lines, as an ordinary cell."""
    if cell.slot and cell.slot.role is Role.TEST:
        return replace(cell, slot=replace(cell.slot, role=Role.GIVEN))
    return cell
