"""Running the cells of a notebook, and sorting the results by cell."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from nbcloze.analysis.introspection import reads_its_text, unbroken_cells
from nbcloze.execution.interface import Executor, File, Program, Results, Step, StepResult, Stop
from nbcloze.grading.programs import Planner
from nbcloze.grading.reports import StepReport
from nbcloze.kernel.protocol import RunCell
from nbcloze.master.model import Master, MasterCell, Role
from nbcloze.submission.rebuilding import RebuiltCell

Files = Mapping[str, File]
CellRun = Sequence[StepReport]

_SECOND_WAIT = 2  # seconds for an endless cell, in which to do again what it did before its loop


class Purpose(StrEnum):
    """Runs of different purposes share no kernel, so one's secrets cannot reach another's page."""

    KEY = "key"  # the master's own run
    FIRST = "first"  # of a student's notebook, with the hidden tests
    OUTPUTS = "outputs"  # the same without them
    VERDICTS = "verdicts"  # it may hold solutions, and no output is kept


@dataclass(frozen=True)
class Options:
    """How a notebook is run."""

    purpose: Purpose = Purpose.FIRST
    undrawn: Collection[MasterCell] = ()  # nobody will look at their figures
    relocate: bool = False  # see `nbcloze.kernel.relocation`
    seed: int = 0
    patience: float = math.inf
    endless: Collection[RebuiltCell] = ()  # they timed out once, and no score rests on them
    fork_before: MasterCell | None = None  # the next run is likely to differ from this cell on

    @property
    def with_key(self) -> bool:
        return self.purpose is Purpose.KEY

    @property
    def shown(self) -> bool:
        return self.purpose is not Purpose.VERDICTS


@dataclass(frozen=True)
class Run:
    """One run of some cells."""

    cells: Sequence[RebuiltCell]
    reports: Sequence[CellRun]  # for each cell
    closing: StepResult | None  # of the step that follows them, in our own kernel
    options: Options

    def __iter__(self) -> Iterator[tuple[RebuiltCell, CellRun]]:
        return zip(self.cells, self.reports, strict=True)

    @property
    def with_figures(self) -> set[MasterCell]:
        """The master's cells that drew one."""
        return {
            cell.slot
            for cell, reports in self
            for output in (output for report in reports for output in report.result.outputs)
            if cell.slot and "image/png" in output.get("data", {})
        }

    @property
    def timed_out(self) -> list[RebuiltCell]:
        return [c for c, reports in self if any(r.result.stop is Stop.CELL_TIME for r in reports)]


@dataclass(frozen=True)
class Plan:
    """Some cells as a program, and the way back from its results."""

    cells: Sequence[RebuiltCell]
    options: Options
    program: Program
    hidden: Sequence[Sequence[bool]]  # for each step of each cell
    native: bool

    def read(self, results: Results) -> Run:
        if self.native and not self.options.shown:  # another kernel's are needed for its verdicts
            results = [replace(result, outputs=()) for result in results]
        rest = iter(results[1:] if self.native else results)  # ours begin with `Prepare`
        reports = [[StepReport(next(rest), h, self.native) for h in own] for own in self.hidden]
        return Run(self.cells, reports, next(rest, None), self.options)


class Runner:
    """Runs versions of one master's notebook. What they have in common runs once."""

    def __init__(self, master: Master, planner: Planner, executor: Executor) -> None:
        self._master, self._planner, self._executor = master, planner, executor

    def run(self, cells: Sequence[RebuiltCell], files: Files, options: Options) -> Run:
        return self.follow(self.plan(cells, files, options))

    def follow(self, plan: Plan) -> Run:
        return plan.read(self._executor.run(plan.program))

    def plan(self, cells: Sequence[RebuiltCell], files: Files, options: Options) -> Plan:
        planner = self._planner
        sources = [*planner.scripts(files), *map(_whole_source, cells), ""]
        first = len(sources) - len(cells) - 1
        # A fork is slower at first, which a test that times the student's code must not see.
        timed = [first + at for at, cell in enumerate(cells) if planner.is_timed(cell)]
        unbroken = unbroken_cells(sources).union(range(max(timed, default=-1) + 1))
        has_own_text = options.with_key or any(map(reads_its_text, sources))
        steps, hidden, forks = planner.opening(), [], []
        for at, cell in enumerate(cells):
            if cell.slot and cell.slot is options.fork_before:
                forks.append(len(steps))
            own = planner.steps(
                cell, with_key=options.with_key, relocate=options.relocate, own_text=has_own_text
            )
            hidden.append([self._is_hidden(cell, step) for step in own])
            if cell.slot in options.undrawn:
                own = [s.asking(draw=False) if isinstance(s.request, RunCell) else s for s in own]
            if any(_is_same(cell, each) for each in options.endless):
                own = [replace(step, patience=_SECOND_WAIT) for step in own]
            steps += _forking(own, before=first + at not in unbroken)
        closing = planner.closing(with_key=options.with_key)
        steps += _forking(closing, before=first + len(cells) not in unbroken)
        program = Program(
            steps,
            files,
            self._master.kernel,
            options.seed,
            options.patience,
            may_be_shared=not options.with_key,
            circle=options.purpose,
            likely_forks=forks,
        )
        return Plan(cells, options, program, hidden, planner.native)

    def _is_hidden(self, cell: RebuiltCell, step: Step) -> bool:
        if self._planner.native or not cell.slot or cell.slot.role is not Role.TEST:
            return not step.keep_output
        return self._master.delimiters.hidden.begin in cell.slot.source


def _is_same(cell: RebuiltCell, other: RebuiltCell) -> bool:
    slots = [each.slot and each.slot.index for each in (cell, other)]
    return cell.source == other.source and slots[0] == slots[1]


def _whole_source(cell: RebuiltCell) -> str:
    """With a test's hidden lines."""
    if cell.kind != "code":
        return ""
    return cell.slot.source if cell.slot and cell.slot.role is Role.TEST else cell.source


def _forking(steps: Sequence[Step], *, before: bool) -> list[Step]:
    """The steps of one cell. A kernel may fork only before the first."""
    return [step if before and not at else step.unforked for at, step in enumerate(steps)]
