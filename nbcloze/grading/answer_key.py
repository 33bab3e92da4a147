"""The answer key: what each test did in the master's own run."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from nbcloze.analysis.names import bound_names, read_names
from nbcloze.grading.compiling import CompiledTest
from nbcloze.grading.runs import CellRun, Run
from nbcloze.kernel.expect import Expectation
from nbcloze.kernel.protocol import Failure, Lack
from nbcloze.master.model import MasterCell, Role


@dataclass(frozen=True)
class Check:
    """One call of `expect` in the master's run."""

    site: int
    wanted: Expectation
    masters: Any  # the master's own value


@dataclass(frozen=True)
class TestKey:
    """What a test did in the master's run. What it does there is held against no student."""

    checks: Sequence[Check] = ()
    fault: str = ""  # how the master itself fails this test; for staff only
    ends_in_score: bool = True
    complains: bool = False  # on stderr
    pries: bool = False
    rebound: Sequence[str] = ()  # functions that it mocks
    wildcards: frozenset[int] = frozenset()  # where it compares an object that matches everything


def read_key(
    run: Run, compiled: Mapping[MasterCell, CompiledTest], editable: Collection[str]
) -> dict[MasterCell, TestKey]:
    """`editable` are the files that students write, which the master may lack the answers for."""
    liars = (run.closing.reply.liars if run.closing else None) or []
    unanswerable = _tests_of_files(run, editable)
    key = {}
    for cell, reports in run:
        if (test := cell.slot) and test.role is Role.TEST:
            own = _test_key(test, reports, compiled.get(test))
            own = replace(
                own, wildcards=frozenset(at for index, at in liars if index == test.index)
            )
            uses_expect = test in compiled and compiled[test].uses_expect
            if test in unanswerable and not uses_expect and not _lacks_library(reports, editable):
                own = replace(own, fault="")
            key[test] = own
    return key


def _test_key(test: MasterCell, reports: CellRun, compiled: CompiledTest | None) -> TestKey:
    checks = []
    for check in (check for report in reports for check in report.reply.checks):
        assert compiled and check.wanted
        wanted = replace(check.wanted, order=check.wanted.order or compiled.orders[check.site])
        checks.append(Check(check.site, wanted, check.value))
    key = TestKey(
        checks,
        complains=any(report.reply.complaint for report in reports),
        pries=any(report.reply.pried for report in reports),
        rebound=[path for report in reports for path in report.reply.rebound],
    )
    if failed := next((report for report in reports if not report.finished), None):
        error = failed.reply.error or Failure("an error")
        place = _place(error.test_line, compiled.lines if compiled else [])
        raised = f"{error.type}: {error.message}".rstrip(": ")
        return replace(key, fault=place + (failed.result.cause or raised))

    last, points = reports[-1].last if reports else None, test.points or 0
    if last is None or last is True or (last is not False and math.isclose(last, points)):
        return key
    has_asserts = compiled.has_asserts if compiled else True
    is_a_score = reports[-1].last_is_plain and last >= 0  # to nbgrader
    if is_a_score and last < points and not has_asserts:
        return key  # a tally that even the master does not fill
    if is_a_score or (last is False and not (compiled and has_asserts)):
        return replace(key, fault=f"it ends in {last}, which counts as its score out of {points}")
    return replace(key, ends_in_score=False)  # it only shows a value


def _place(number: int, lines: Sequence[str]) -> str:
    return f"line {number} ({lines[number - 1].strip()}): " if 0 < number <= len(lines) else ""


def _tests_of_files(run: Run, files: Collection[str]) -> set[MasterCell]:
    """The tests that use one of these files, themselves or through other cells."""
    stems = [PurePosixPath(name).stem for name in files]
    tests, names = set(), set[str]()
    for slot in (cell.slot for cell in run.cells if cell.slot and cell.kind == "code"):
        if any(stem in slot.source for stem in stems) or read_names(slot.source) & names:
            names |= bound_names(slot.source)
            tests.add(slot)
    return tests


def _lacks_library(reports: CellRun, files: Collection[str]) -> bool:
    errors = (error for report in reports for error in report.reply.errors)
    return any(e.lack is Lack.LIBRARY and f"{e.lacking}.py" not in files for e in errors)
