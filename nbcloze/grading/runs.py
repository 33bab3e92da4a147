"""Running the cells of a notebook, and sorting the results by cell."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from nbcloze.execution.cache import CachingExecutor
from nbcloze.execution.interface import Executor, File, Program, Step, StepResult, Stop
from nbcloze.grading.judging import StepReport
from nbcloze.grading.programs import Planner
from nbcloze.master.model import Master, Role
from nbcloze.submission.rebuilding import RebuiltCell

Files = Mapping[str, File]
CellRun = Sequence[StepReport]

_SECOND_WAIT = 2  # seconds for an endless cell, in which to do again what it did before its loop


@dataclass(frozen=True)
class Options:
    """How a notebook is run."""

    with_key: bool = False  # as the master's own run
    shown: bool = True  # or no output is kept
    drawn_from: int = 0  # the first cell whose figures are drawn
    relocate: bool = False  # see `nbcloze.kernel.relocation`
    seed: int = 0
    patience: float = math.inf
    endless: Collection[
        RebuiltCell
    ] = ()  # cells that have timed out once, and on which no score rests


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
    def timed_out(self) -> list[RebuiltCell]:
        return [c for c, reports in self if any(r.result.stop is Stop.CELL_TIME for r in reports)]


class Runner:
    """Runs versions of one master's notebook. Identical programs run once."""

    def __init__(self, master: Master, planner: Planner, executor: Executor) -> None:
        self._master, self._planner = master, planner
        self._executor = CachingExecutor(executor)

    def run(self, cells: Sequence[RebuiltCell], files: Files, options: Options) -> Run:
        planner, native = self._planner, self._planner.native
        plan = [
            list(planner.steps(cell, with_key=options.with_key, relocate=options.relocate))
            for cell in cells
        ]
        opening, closing = planner.opening(), planner.closing(with_key=options.with_key)
        for cell, own in zip(cells, plan, strict=True):
            if any(_is_same(cell, each) for each in options.endless):
                own[:] = [replace(step, patience=_SECOND_WAIT) for step in own]
        steps = [
            _adapted(step, shown=options.shown, drawn=at >= options.drawn_from) if native else step
            for at, own in enumerate(plan)
            for step in own
        ]
        program = Program(
            [*opening, *steps, *closing], files, self._master.kernel, options.seed, options.patience
        )
        results = iter(self._executor.run(program)[len(opening) :])
        reports = [
            [StepReport(next(results), self._is_hidden(cell, step), native) for step in own]
            for cell, own in zip(cells, plan, strict=True)
        ]
        return Run(cells, reports, next(results, None), options)

    def close(self) -> None:
        self._executor.close()

    def _is_hidden(self, cell: RebuiltCell, step: Step) -> bool:
        if self._planner.native or not cell.slot or cell.slot.role is not Role.TEST:
            return not step.keep_output
        return self._master.delimiters.hidden.begin in cell.slot.source


def _is_same(cell: RebuiltCell, other: RebuiltCell) -> bool:
    slots = [each.slot and each.slot.index for each in (cell, other)]
    return cell.source == other.source and slots[0] == slots[1]


def _adapted(step: Step, *, shown: bool, drawn: bool) -> Step:
    order = step.order if drawn else {**step.order, "draw": False}
    return replace(step, order=order, keep_output=step.keep_output and shown)
