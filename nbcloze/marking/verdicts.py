"""From what a test reported to its points. Nothing secret goes into a `Miss`."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nbcloze.execution.interface import Ending, StepResult
from nbcloze.holds import Cause, Hold
from nbcloze.kernel.expect import Expectation
from nbcloze.marking.preview import preview
from nbcloze.notebooks.master import MasterCell

_MOST_MISSES = 12
_UNDEFINED = re.compile(r"name '\w+' is not defined")


@dataclass(frozen=True)
class Miss:
    """One reason for lost points."""

    label: str
    produced: str = ""  # plain text: what the student's code gave, or raised
    hint: str = ""  # Markdown


@dataclass(frozen=True)
class Verdict:
    score: float
    misses: Sequence[Miss] = ()
    attempted: bool = True
    alone: bool = False  # from second marking
    held: Hold | None = None

    @property
    def passed(self) -> bool:
        return self.attempted and not self.misses


@dataclass(frozen=True)
class Check:
    site: int
    wanted: Expectation
    masters: Any  # the master's own value


@dataclass(frozen=True)
class TestKey:
    checks: Sequence[Check] = ()
    fault: str = ""  # how the master itself fails this test; for staff only


@dataclass(frozen=True)
class Report:
    """What one piece of a test did."""

    result: StepResult
    hidden: bool
    native: bool = True

    @property
    def finished(self) -> bool:
        done = self.result.answer.get("finished") is True or not self.native
        return self.result.ending is Ending.OK and done

    @property
    def checks(self) -> list[dict[str, Any]]:
        checks = self.result.answer.get("checks")
        return [c for c in checks if isinstance(c, dict)] if isinstance(checks, list) else []

    @property
    def last(self) -> float | bool | None:
        """The number that the cell ended in, if any."""
        value = self.result.answer.get("last")
        for output in () if self.native else self.result.outputs:
            if output["output_type"] == "execute_result":
                text = output["data"].get("text/plain", "").removeprefix("[1] ").strip()  # R's
                if re.fullmatch(r"-?\d+\.?\d*(e-?\d+)?|nan", text, re.IGNORECASE):
                    return float(text)
                return False if text.lower() == "false" else None
        return value if isinstance(value, float | bool) else None


def read_key(test: MasterCell, reports: Sequence[Report], lines: Sequence[str]) -> TestKey:
    checks = [
        Check(check["site"], Expectation(**check["wanted"]), check["value"])
        for report in reports
        for check in report.checks
    ]
    if failed := next((report for report in reports if not report.finished), None):
        error = failed.result.answer.get("error", {})
        number = error.get("test_line", 0)
        place = f"line {number} ({lines[number - 1].strip()}): " if 0 < number <= len(lines) else ""
        raised = f"{error.get('type', 'an error')}: {error.get('message', '')}".rstrip(": ")
        return TestKey(checks, place + (failed.result.cause or raised))
    last = reports[-1].last if reports else None
    if last is not None and last is not True and (last is False or last != test.points):
        return TestKey(checks, f"it ends in {last}, which counts as its score out of {test.points}")
    return TestKey(checks)


def judge(test: MasterCell, key: TestKey, reports: Sequence[Report]) -> Verdict:
    points = test.points or 0
    if failed := next((report for report in reports if not report.finished), None):
        late = failed.result.ending is Ending.NOT_REACHED
        hold = Hold(Cause.TIME, f"the notebook's time ran out before {test.name}")
        return Verdict(0, [_failure(failed)], held=hold if late else None)

    sent: dict[str, deque[dict[str, Any]]] = defaultdict(deque)
    for report in reports:
        for check in report.checks:
            sent[str(check.get("site"))].append(check)
    misses, earned = [], 0.0
    for number, expected in enumerate(key.checks, 1):
        queue = sent[str(expected.site)]
        check = queue.popleft() if queue else {}
        if "value" in check and expected.wanted.accepts(check["value"]):
            earned += expected.wanted.weight
        else:
            label = expected.wanted.label or f"Check {number}"
            misses.append(Miss(label, _produced(check), expected.wanted.hint))
    share = earned / sum(check.wanted.weight for check in key.checks) if misses else 1

    last = reports[-1].last if reports else None
    if last is None or last is True:
        last = points
    if last > points:
        too_many = Miss("The test", f"{last:g} of {points:g} points")
        return Verdict(0, [too_many], held=Hold(Cause.CREDIT, test.name))
    if not last >= points:
        last = last if last > 0 else 0  # False, a negative number or NaN
        misses.append(Miss("The test", f"{last:g} of {points:g} points"))
    return Verdict(round(float(last) * share, 4) if misses else points, misses[:_MOST_MISSES])


def _failure(report: Report) -> Miss:
    result = report.result
    label = "A hidden test" if report.hidden else "The visible test"
    if result.ending is Ending.NOT_REACHED:
        return Miss(label, "It was not run: the notebook had used up its time.")
    if result.cause:
        return Miss(label, f"It was stopped: {result.cause}.")
    return Miss(label, _raised(result.answer.get("error"), hidden=report.hidden))


def _produced(check: Mapping[str, Any]) -> str:
    if "value" in check:
        return preview(check["value"])
    if "unsendable" in check:
        return str(check["unsendable"])[:100]
    return _raised(check["error"], hidden=True) if "error" in check else "nothing"


def _raised(error: object, *, hidden: bool) -> str:
    if not isinstance(error, dict):
        return "It did not pass."
    kind, message = str(error.get("type"))[:60], str(error.get("message"))[:1000]
    # A hidden test's messages can quote its inputs and the expected value.
    if hidden and not (kind == "NameError" and _UNDEFINED.fullmatch(message)):
        message = ""
    if kind == "AssertionError" and not message:
        return "A result that the test does not accept."
    line = f"\nraised at: {str(error['notebook_line'])[:300]}" if error.get("notebook_line") else ""
    return f"{kind}: {message}".rstrip(": ") + line
