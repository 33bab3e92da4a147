"""Marking notebooks against one master: see "Marking" in docs/architecture.md."""

import ast
import math
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from nbcloze.execution.interface import Ending, Executor, File, Program, Step, StepResult
from nbcloze.execution.once import RunOnce
from nbcloze.holds import Cause, Hold
from nbcloze.marking.attempts import Verdicts, review
from nbcloze.marking.programs import Planner
from nbcloze.marking.verdicts import Miss, Report, Verdict, judge, read_key
from nbcloze.notebooks.master import Master, MasterCell, Role
from nbcloze.notebooks.python import essence, parse
from nbcloze.notebooks.rebuild import Placed, Rebuilt, solved

Files = Mapping[str, File]
CellRun = Sequence[Report]


@dataclass(frozen=True)
class Marked:
    work: Rebuilt
    runs: Sequence[CellRun]  # one for each of the work's cells
    verdicts: Mapping[MasterCell, Verdict]


class Marker:
    """Runs the master for its key when it is made. Then any thread may `mark`."""

    def __init__(
        self, master: Master, files: Files, executor: Executor, *, editable: Collection[str] = ()
    ) -> None:
        self.master, self.files = master, files
        self._native = executor.is_native(master.kernel)
        self._planner = Planner(master, native=self._native)
        self._runner = RunOnce(executor)
        self._solved = solved(master)

        if self._native:
            executor.preload(_imported_modules(master, files))
        started = time.monotonic()
        closing = [Step(order={"modules": True}, keep_output=False)] if self._native else []
        runs, rest = self._run(self._solved.cells, files, with_key=True, closing=closing)
        self.seconds = time.monotonic() - started
        if rest:
            executor.preload(rest[0].answer.get("modules", []))

        self.key = {}
        self.errors = []  # that the master's other cells raise; they may explain a fault
        for slot, run in zip(master.cells, runs, strict=True):
            if slot.role is Role.TEST:
                test = self._planner.tests.get(slot)
                self.key[slot] = read_key(slot, run, test.lines if test else [])
            else:
                self.errors += [f"{slot.name}: {error}" for error in _errors(run)]

    @property
    def faults(self) -> list[str]:
        """How the master fails its own tests."""
        faults = [f"{test.name}, {key.fault}" for test, key in self.key.items() if key.fault]
        return [f"{self.master.name}, {fault}" for fault in faults and self.errors[:1] + faults]

    def mark(self, work: Rebuilt, files: Files | None = None) -> Marked:
        files = self.files if files is None else files
        runs, _ = self._run(work.cells, files)
        verdicts = self._judge(work, runs)
        for part in range(len(self.master.parts)):
            verdicts |= self._second_marking(work, files, part, verdicts)
        return Marked(work, runs, {test: self._trust(test, v) for test, v in verdicts.items()})

    def trial(
        self, work: Rebuilt, part: int | None, *, seed: int = 0, patience: float = math.inf
    ) -> Verdicts:
        """The verdicts on one part, or on all, of work whose other parts are right."""
        cells = _up_to(work.cells, part)
        runs, _ = self._run(cells, self.files, shown=False, part=part, seed=seed, patience=patience)
        verdicts = self._judge(Rebuilt(cells), runs)
        return {test: v for test, v in verdicts.items() if part in (None, test.part)}

    def close(self) -> None:
        self._runner.close()

    def _second_marking(self, work: Rebuilt, files: Files, part: int, first: Verdicts) -> Verdicts:
        # A test of an earlier part's answer would pass on the master's.
        own = [q for q in self.master.questions if q.answers and q.answers[-1].part == part]
        best = {test: first[test] for q in own for test in q.tests if test.part == part}
        for alone in self._versions_alone(work, part):
            if not any(v.attempted and v.score < (test.points or 0) for test, v in best.items()):
                break
            runs, _ = self._run(alone.cells, files, shown=False, part=part)
            second = {t: v for t, v in self._judge(alone, runs).items() if t in best}
            unsettled = any(verdict.held for verdict in best.values())
            if _total(second) > _total(best) or (unsettled and _total(second) == _total(best)):
                best = {test: _verdict_only(second[test], first[test]) for test in second}
        return best

    def _versions_alone(self, work: Rebuilt, part: int) -> Iterator[Rebuilt]:
        """The master's earlier parts, then this one: with the student's own cells, and without."""
        earlier = [cell for cell in self._solved.cells if cell.part is None or cell.part < part]
        theirs = _up_to(work.cells, part)
        whole = [cell for cell in theirs if cell.part == part]
        bare = [
            self._solved.cells[cell.slot.index]
            if cell.slot and cell.slot.role is Role.FREE
            else cell
            for cell in whole
            if cell.slot or cell.continues
        ]
        tried = [_code(theirs)]
        for cells in ([*earlier, *whole], [*earlier, *bare]):
            if _code(cells) not in tried:
                tried.append(_code(cells))
                yield Rebuilt(cells)

    def _judge(self, work: Rebuilt, runs: Sequence[CellRun]) -> Verdicts:
        verdicts = {
            cell.slot: judge(cell.slot, self.key[cell.slot], run)
            for cell, run in zip(work.cells, runs, strict=True)
            if cell.slot in self.key
        }
        return review(self.master, work, verdicts)

    def _trust(self, test: MasterCell, verdict: Verdict) -> Verdict:
        """A test that the master fails can pass a student, but cannot fail one."""
        compiled = self._planner.tests.get(test)
        passed = verdict.score == test.points and not (compiled and compiled.uses_expect)
        if self.key[test].fault and verdict.attempted and not passed:
            return Verdict(0, [Miss("The test")], held=Hold(Cause.MASTER, test.name))
        return verdict

    def _run(
        self,
        cells: Sequence[Placed],
        files: Files,
        *,
        with_key: bool = False,
        closing: Sequence[Step] = (),
        shown: bool = True,
        part: int | None = None,
        seed: int = 0,
        patience: float = math.inf,
    ) -> tuple[list[CellRun], list[StepResult]]:
        """Each cell's reports, and the results of the `closing` steps."""
        plan = [self._planner.steps(cell, with_key=with_key) for cell in cells]
        opening = self._planner.opening()
        steps = [*opening]
        for cell, own in zip(cells, plan, strict=True):
            # A test may look at a drawn figure, but not at that of an earlier part.
            undrawn = {"draw": False} if part is not None and cell.part != part else {}
            unseen = not shown and self._native
            steps += [Step(s.code, {**s.order, **undrawn}, False) if unseen else s for s in own]
        program = Program([*steps, *closing], files, self.master.kernel, seed, patience)
        results = iter(self._runner.run(program)[len(opening) :])
        runs: list[CellRun] = [
            [Report(next(results), self._is_hidden(cell, step), self._native) for step in own]
            for cell, own in zip(cells, plan, strict=True)
        ]
        return runs, list(results)

    def _is_hidden(self, cell: Placed, step: Step) -> bool:
        if self._native or not cell.slot or cell.slot.role is not Role.TEST:
            return not step.keep_output
        return self.master.markers.hidden.begin in cell.slot.source


def _up_to(cells: Sequence[Placed], part: int | None) -> Sequence[Placed]:
    """The cells down to the last test of `part`."""
    if part is None:
        return cells
    tests = [
        at for at, c in enumerate(cells) if c.slot and c.slot.role is Role.TEST and c.part == part
    ]
    return cells[: max(tests, default=-1) + 1]


def _code(cells: Sequence[Placed]) -> list[str]:
    lines = (line for cell in cells if cell.kind == "code" for line in cell.source.split("\n"))
    return [line.rstrip() for line in lines if essence(line)]


def _total(verdicts: Verdicts) -> float:
    return sum(verdict.score for verdict in verdicts.values())


def _verdict_only(second: Verdict, first: Verdict) -> Verdict:
    """The second run holds solutions, so any value shown must come from the first."""
    produced = {(miss.label, miss.hint): miss.produced for miss in first.misses}
    misses = [replace(m, produced=produced.get((m.label, m.hint), "")) for m in second.misses]
    return replace(second, misses=misses, alone=True)


def _errors(run: CellRun) -> Iterator[str]:
    for report in run:
        if report.result.ending is not Ending.OK:
            raised = (f"{o['ename']}: {o['evalue']}" for o in report.result.outputs if "ename" in o)
            yield report.result.cause or next(raised, report.result.ending)


def _imported_modules(master: Master, files: Files) -> list[str]:
    """Loading these first spares the master's own run from loading them a second time."""
    trees = [parse(cell.source) for cell in master.cells if cell.kind == "code"]
    names = []
    for node in (node for tree in trees if tree for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    local = {name.partition("/")[0].removesuffix(".py") for name in files}
    return [name for name in names if name.partition(".")[0] not in local]
