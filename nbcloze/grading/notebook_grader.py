"""Grading notebooks against one master: see "Grading" in docs/architecture.md."""

import math
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from nbcloze.analysis.equality import code_key
from nbcloze.analysis.imports import find_imports
from nbcloze.execution.interface import Ending, Executor
from nbcloze.grading.answer_key import read_key
from nbcloze.grading.empty_blanks import Junk, JunkTrial
from nbcloze.grading.holds import Obstacles
from nbcloze.grading.judging import judge, without_values, worded_by
from nbcloze.grading.programs import Planner
from nbcloze.grading.prying import reads_all_variables
from nbcloze.grading.review import Verdicts, is_unattempted, review
from nbcloze.grading.runs import CellRun, Files, Options, Plan, Purpose, Run, Runner
from nbcloze.grading.second_marking import Version, as_written, with_earlier_work_put_right
from nbcloze.grading.shown_outputs import Shown
from nbcloze.kernel.relocation import ELSEWHERE
from nbcloze.master.model import Master, MasterCell, Question, Role
from nbcloze.results import Hold, HoldKind, Miss, Missed, Verdict
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook, solved

_PATH_ELSEWHERE = re.compile(rf"""["'](?:{ELSEWHERE})""")


@dataclass(frozen=True)
class GradedRun:
    """A notebook with its outputs and verdicts."""

    work: RebuiltNotebook
    runs: Sequence[CellRun]  # one for each of the work's cells
    verdicts: Mapping[MasterCell, Verdict]


class NotebookGrader:
    """Runs the master for its key when it is made. Then any thread may `grade`."""

    def __init__(
        self, master: Master, files: Files, executor: Executor, *, editable: Collection[str] = ()
    ) -> None:
        """`editable` are the files that students write."""
        self.master, self.files = master, files
        native = executor.is_native(master.kernel)
        self._planner = Planner(master, files.keys() - set(editable), native=native)
        self._runner = Runner(master, self._planner, executor)

        if native:
            executor.preload(_imported_modules(master, [*files, *editable]))
        started = time.monotonic()
        run = self._runner.run(solved(master).cells, files, Options(Purpose.KEY))
        self.patience = 5 + 3 * (time.monotonic() - started)  # for a cell of a wrong version
        if run.closing:
            executor.preload(run.closing.reply.modules)

        self.key = read_key(run, self._planner.tests, editable)
        for test, key in self.key.items():
            self._planner.follow_mocks(test, key.rebound)
        self.errors = [  # that the master's other cells raise; they may explain a fault
            f"{cell.slot.name}: {error}"
            for cell, reports in run
            if cell.slot and cell.slot not in self.key
            for error in _errors(reports)
        ]
        self._with_figures = run.with_figures
        self._shown = Shown(self._runner, self._planner.tests, run)
        self._junk = Junk(master, self._try_junk)

    @property
    def faults(self) -> list[str]:
        """How the master fails its own tests."""
        faults = [f"{test.name}, {key.fault}" for test, key in self.key.items() if key.fault]
        return [f"{self.master.name}, {fault}" for fault in faults and self.errors[:1] + faults]

    def first_plan(self, work: RebuiltNotebook, files: Files) -> Plan:
        return self._runner.plan(work.cells, files, Options())

    def grade(
        self, work: RebuiltNotebook, files: Files | None = None, plan: Plan | None = None
    ) -> GradedRun:
        """`plan` is its `first_plan`, if that has been made."""
        files = self.files if files is None else files
        obstacles = Obstacles(self.master, work, files)
        run = self._runner.follow(plan or self.first_plan(work, files))
        run, first = self._past_obstacles(run, files, obstacles)
        reports = self._shown.reports(run, files)
        verdicts = first | {
            cell.slot: worded_by(first[cell.slot], shown)
            for (cell, judged), shown in zip(run, reports, strict=True)
            if cell.slot and cell.slot in first and shown is not judged
        }
        lost: list[Question] = []
        obstructed = obstacles.find(run)
        attempt = partial(self._attempt, files=files, obstacles=obstacles)
        for at, question in enumerate(self.master.questions):
            if question.answers and not is_unattempted(question, work):
                # One run serves the later questions too, unless this one is wrong in itself. After
                # two such, more are likely, and the next run will part from this at its answer.
                keeps_failing = at > 1 and lost[-2:] == [*self.master.questions[at - 2 : at]]
                later = [
                    t for t in first if t.index > question.tests[0].index and not keeps_failing
                ]
                open_tests = [*question.tests, *(t for t in later if not first[t].passed)]
                versions = self._versions(work, question, lost, obstructed, open_tests)
                options = replace(
                    self._unshown(open_tests),
                    endless=_aside_from(question, run.timed_out),
                    fork_before=question.answers[0] if keeps_failing else None,
                )
                verdicts |= _second_marking(
                    question, versions, attempt, options, obstacles, verdicts
                )
            if not all(verdicts[test].passed for test in question.tests):
                lost.append(question)
        verdicts = review(self.master, work, verdicts)
        return GradedRun(work, reports, {t: self._trust(t, v, work) for t, v in verdicts.items()})

    def trial(
        self, work: RebuiltNotebook, part: int | None, *, seed: int = 0, patience: float = math.inf
    ) -> Verdicts:
        """The verdicts on one part, or on all, of work whose other parts are right."""
        cells = work.cells
        tests = [test for test in self.key if part in (None, test.part)]
        if part is not None:
            cells = _down_to(cells, tests)
        options = replace(self._unshown(tests), seed=seed, patience=patience)
        verdicts = self._judge(self._runner.run(cells, self.files, options))
        verdicts = review(self.master, RebuiltNotebook(cells), verdicts)
        return {test: v for test, v in verdicts.items() if part in (None, test.part)}

    def _unshown(self, tests: Collection[MasterCell]) -> Options:
        """For these tests' verdicts. One may look at a drawn figure, but not of another part."""
        undrawn = {
            slot
            for slot in self._with_figures
            if not any(slot.index < test.index and slot.part == test.part for test in tests)
        }
        return Options(Purpose.VERDICTS, undrawn=undrawn)

    def _attempt(
        self, cells: Sequence[RebuiltCell], options: Options, files: Files, obstacles: Obstacles
    ) -> tuple[Run, Verdicts]:
        return self._past_obstacles(self._runner.run(cells, files, options), files, obstacles)

    def _past_obstacles(self, run: Run, files: Files, obstacles: Obstacles) -> tuple[Run, Verdicts]:
        """Judge a run, or one with its paths relocated, and hold what an obstacle has cost."""
        verdicts = self._judge(run)
        if all(verdict.passed for verdict in verdicts.values()):
            return run, verdicts
        lacks_a_file, holds = obstacles.lacks_a_file(run), obstacles.holds(run)
        has_paths = any(_PATH_ELSEWHERE.search(c.source) for c in run.cells if c.by_student)
        if self._planner.native and (lacks_a_file or has_paths):
            relocated = self._runner.run(run.cells, files, replace(run.options, relocate=True))
            second = self._judge(relocated)
            gain = _total(second) - _total(verdicts)
            is_nearer = gain == 0 and lacks_a_file  # to how it ran for the student
            if gain > 0 or is_nearer:
                holds = obstacles.holds(relocated)
            # A file that is still missing is shown by the path that the student wrote.
            if gain > 0 or (is_nearer and not obstacles.lacks_a_file(relocated)):
                run, verdicts = relocated, second
        for test, hold in holds.items():
            if not verdicts[test].passed:
                verdicts[test] = replace(verdicts[test], holds=(hold,))
        return run, verdicts

    def _versions(
        self,
        work: RebuiltNotebook,
        question: Question,
        lost: list[Question],
        obstructed: Collection[int],
        open_tests: Collection[MasterCell],
    ) -> Iterator[Version]:
        """Each once, and not the one that was run first."""
        if not (self.master.is_python or self.master.parts):
            return
        versions = as_written(work, obstructed)
        if self.master.parts:
            corrected = with_earlier_work_put_right(self.master, work, question, lost)
            versions = chain(versions, corrected)
        tried = [_code(_down_to(work.cells, question.tests))]
        for version in versions:
            # With parts, a later version has the master's answers in earlier empty blanks.
            is_junk_wasted = bool(self.master.parts and lost and not version.alone)
            short = _down_to(version.cells, question.tests)
            fillings = [] if is_junk_wasted else [self._junk.filled(short)]
            for cells in (version.cells, *fillings):
                if (code := _code(_down_to(cells, question.tests))) not in tried:
                    tried.append(code)
                    yield replace(version, cells=_down_to(cells, open_tests))

    def _judge(self, run: Run) -> Verdicts:
        return {
            cell.slot: judge(cell.slot, self.key[cell.slot], reports, run.closing)
            for cell, reports in run
            if cell.slot in self.key
        }

    def _try_junk(self, work: RebuiltNotebook, slot: MasterCell) -> JunkTrial:
        tests = self.master.tests_of(slot)
        options = replace(self._unshown(tests), patience=self.patience)
        run = self._runner.run(_down_to(work.cells, tests), self.files, options)
        verdicts = {test: v for test, v in self._judge(run).items() if test in tests}
        reports = [each for cell, own in run if cell.slot in (slot, *tests) for each in own]
        errors = [error for report in reports for error in report.reply.errors]
        return JunkTrial(
            earned=_total(verdicts),
            is_caught=not all(verdict.passed for verdict in verdicts.values()),
            raised=any(report.result.stop for report in reports)
            or any(error.type != "AssertionError" for error in errors),
        )

    def _trust(self, test: MasterCell, verdict: Verdict, work: RebuiltNotebook) -> Verdict:
        """A test that the master fails can pass a student, but cannot fail one."""
        compiled = self._planner.tests.get(test)
        passed = verdict.passed and not (compiled and compiled.uses_expect)
        if self.key[test].fault and verdict.attempted and not passed:
            return Verdict(
                0, [Miss(Missed.TEST)], holds=(Hold(HoldKind.MASTER_FAILS, (test.name,)),)
            )
        has_secrets = compiled and compiled.passes_secrets
        if verdict.score and has_secrets and reads_all_variables(self.master, work, test):
            return replace(verdict, holds=(Hold(HoldKind.INSPECTION, (test.name,)),))
        return verdict


def _second_marking(
    question: Question,
    versions: Iterator[Version],
    attempt: Callable[[Sequence[RebuiltCell], Options], tuple[Run, Verdicts]],
    options: Options,
    obstacles: Obstacles,
    first: Verdicts,
) -> Verdicts:
    """The question's best verdicts. What held a test still does, unless a version clears it."""
    best = {test: first[test] for test in question.tests}
    holds = {test: verdict.holds for test, verdict in best.items()}
    while not all(v.passed for v in best.values()) and (version := next(versions, None)):
        run, verdicts = attempt(version.cells, options)
        second = {test: verdicts[test] for test in best}
        met = obstacles.kinds(run) if version.settles_holds else set()
        for test, verdict in second.items():
            is_cleared = not verdict.holds and all(hold.kind in met for hold in holds[test])
            holds[test] = () if is_cleared else holds[test] or verdict.holds
        if _rank(second) > _rank(best):
            best = {t: without_values(second[t], first[t], alone=version.alone) for t in best}
    return {t: v if v.passed else replace(v, holds=holds[t]) for t, v in best.items()}


def _aside_from(question: Question, cells: Sequence[RebuiltCell]) -> list[RebuiltCell]:
    """Those of the cells that the question's score does not rest on: scratch, and other tests."""
    return [
        cell
        for cell in cells
        if not cell.slot
        or cell.slot.role is Role.FREE
        or (cell.slot.role is Role.TEST and cell.slot not in question.tests)
    ]


def _down_to(cells: Sequence[RebuiltCell], tests: Collection[MasterCell]) -> Sequence[RebuiltCell]:
    places = [at for at, cell in enumerate(cells) if cell.slot in tests]
    return cells[: max(places, default=-1) + 1]


def _code(cells: Sequence[RebuiltCell]) -> list[str]:
    running = (cell for cell in cells if cell.kind == "code" and not cell.skipped)
    return [code for cell in running if (code := code_key(cell.source))]


def _total(verdicts: Verdicts) -> float:
    return sum(verdict.earned for verdict in verdicts.values())


def _rank(verdicts: Verdicts) -> tuple[float, int]:
    """Tests of no points count too."""
    return _total(verdicts), sum(verdict.passed for verdict in verdicts.values())


def _errors(reports: CellRun) -> Iterator[str]:
    for report in reports:
        if report.result.ending is not Ending.OK:
            raised = (f"{o['ename']}: {o['evalue']}" for o in report.result.outputs if "ename" in o)
            yield report.result.cause or next(raised, report.result.ending)


def _imported_modules(master: Master, files: Collection[str]) -> list[str]:
    """Loading these first spares the master's own run from loading them a second time."""
    code = (cell.source for cell in master.cells if cell.kind == "code")
    names = [each.module for source in code for each in find_imports(source) if each.module]
    local = {name.partition("/")[0].removesuffix(".py") for name in files}
    return [name for name in names if name.partition(".")[0] not in local]
