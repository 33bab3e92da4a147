"""From what a test reported to its points. Nothing secret goes into a `Miss`."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nbcloze.execution.interface import Ending, StepResult
from nbcloze.grading.preview import preview
from nbcloze.grading.privacy import HIDDEN_SUFFIX
from nbcloze.holds import Cause, Hold
from nbcloze.kernel.expect import Expectation
from nbcloze.master.model import MasterCell

_MOST_MISSES = 12
_UNDEFINED = re.compile(r"name '\w+' is not defined")
_VISIBLE, _HIDDEN = "The visible test", "A hidden test"


@dataclass(frozen=True)
class Miss:
    """One reason for lost points."""

    label: str
    produced: str = ""  # plain text: what the student's code gave, or raised
    hint: str = ""  # Markdown
    difference: str = ""  # a `Difference`, for a value that `expect` did not accept


@dataclass(frozen=True)
class Verdict:
    """The outcome of one test."""

    score: float
    misses: Sequence[Miss] = ()
    attempted: bool = True
    alone: bool = False  # from second marking
    held: Hold | None = None

    @property
    def passed(self) -> bool:
        return self.attempted and not self.misses

    def without_values(self, first: "Verdict", *, alone: bool) -> "Verdict":
        """A second run may hold solutions, so any value shown must come from the first."""
        shown = {(miss.label, miss.hint): miss for miss in first.misses}
        misses = [shown.get((m.label, m.hint), Miss(m.label, hint=m.hint)) for m in self.misses]
        return replace(self, misses=misses, alone=alone)

    def worded_by(self, reports: Sequence["StepReport"]) -> "Verdict":
        """With the visible test's message from a run in which no hidden test came before it."""
        error = next((error for report in reports for error in report.errors), None)
        visible = Miss(_VISIBLE, _raised(error, hidden=False))
        return replace(self, misses=[visible if m.label == _VISIBLE else m for m in self.misses])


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


@dataclass(frozen=True)
class StepReport:
    """What one step of a cell did."""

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
    def errors(self) -> list[dict[str, Any]]:
        """That it raised, and that its checks did. See `nbcloze.kernel.failures`."""
        errors = (each.get("error") for each in (self.result.answer, *self.checks))
        return [error for error in errors if isinstance(error, dict)]

    @property
    def has_message(self) -> bool:
        return "complained" in self.result.answer or any(e.get("message") for e in self.errors)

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

    @property
    def last_is_plain(self) -> bool:
        """Whether nbgrader too would read it as a score."""
        return bool(self.result.answer.get("last_is_plain")) or not self.native


def judge(
    test: MasterCell, key: TestKey, reports: Sequence[StepReport], closing: StepResult | None
) -> Verdict:
    if failed := next((report for report in reports if not report.finished), None):
        return Verdict(0, [_failure(failed)])
    for report in () if key.complains else reports:
        if complaint := report.result.answer.get("complained"):
            text = "It reported a failure." if report.hidden else str(complaint)[:1000]
            return Verdict(0, [Miss(_HIDDEN if report.hidden else _VISIBLE, text)])
    liars = closing.answer.get("liars") if closing else []
    if isinstance(liars, list) and _has_a_liar(test, key, liars):
        return Verdict(0, [Miss("The test", "An object that claims to match everything.")])

    verdict = _score(test, key, reports)
    answers = [report.result.answer for report in reports]
    is_unchecked = not isinstance(liars, list) and any("has_suspects" in each for each in answers)
    has_pried = not key.pries and any("pried" in each for each in answers)
    if verdict.score and (has_pried or is_unchecked):
        return replace(verdict, held=Hold(Cause.INSPECTION, test.name))
    return verdict


def _has_a_liar(test: MasterCell, key: TestKey, liars: list[Any]) -> bool:
    for site in liars:
        match site:
            case [int(index), int(place)] if index == test.index and place not in key.wildcards:
                return True
    return False


def _score(test: MasterCell, key: TestKey, reports: Sequence[StepReport]) -> Verdict:
    points = test.points or 0
    sent: dict[str, deque[dict[str, Any]]] = defaultdict(deque)
    for report in reports:
        for check in report.checks:
            sent[str(check.get("site"))].append(check)
    misses, earned = [], 0.0
    for number, expected in enumerate(key.checks, 1):
        queue, wanted = sent[str(expected.site)], expected.wanted
        check = queue.popleft() if queue else {}
        difference = wanted.difference(check["value"]) if "value" in check else ""
        if difference is None:
            earned += wanted.weight
        else:
            label = wanted.label or f"Check {number}"
            misses.append(Miss(label, _produced(check), wanted.hint, str(difference)))
    share = earned / sum(check.wanted.weight for check in key.checks) if misses else 1

    last = reports[-1].last if reports and key.ends_in_score else None
    if last is None or last is True or (last is not False and math.isclose(last, points)):
        last = points
    elif last > points:
        too_many = Miss("The test", f"{last:g} of {points:g} points")
        return Verdict(0, [too_many], held=Hold(Cause.CREDIT, test.name))
    else:
        last = last if last > 0 else 0  # False, a negative number or NaN
        misses.append(Miss("The test", f"{last:g} of {points:g} points"))
    return Verdict(round(float(last) * share, 4) if misses else points, misses[:_MOST_MISSES])


def _failure(report: StepReport) -> Miss:
    result = report.result
    label = _HIDDEN if report.hidden else _VISIBLE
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
    message = message.replace(HIDDEN_SUFFIX, "")
    # A hidden test's messages can quote its inputs and the expected value.
    if hidden and not (kind == "NameError" and _UNDEFINED.fullmatch(message)):
        message = ""
    if kind == "AssertionError" and not message:
        return "A result that the test does not accept."
    line = f"\nraised at: {str(error['notebook_line'])[:300]}" if error.get("notebook_line") else ""
    return f"{kind}: {message}".rstrip(": ") + line
