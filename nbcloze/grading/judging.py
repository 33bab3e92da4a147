"""From what a test reported to its verdict. Nothing secret goes into a `Miss`."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from msgspec import UNSET

from nbcloze.execution.interface import Ending, StepResult
from nbcloze.grading.answer_key import TestKey
from nbcloze.grading.preview import preview
from nbcloze.grading.privacy import HIDDEN_SUFFIX
from nbcloze.grading.reports import StepReport
from nbcloze.kernel.protocol import Failure, SentValue
from nbcloze.master.model import MasterCell
from nbcloze.results import Hold, HoldKind, Miss, Missed, MissKind, Verdict

_MOST_MISSES = 12
UNDEFINED = re.compile(r"name '(\w+)' is not defined")


def judge(
    test: MasterCell, key: TestKey, reports: Sequence[StepReport], closing: StepResult | None
) -> Verdict:
    if failed := next((report for report in reports if not report.finished), None):
        return Verdict(0, [_unfinished(failed)])
    complainer = next((report for report in reports if report.reply.complaint), None)
    if complainer and not key.complains:
        return Verdict(0, [_complaint(complainer)])
    liars = closing.reply.liars if closing else []
    if any(index == test.index and place not in key.wildcards for index, place in liars or ()):
        return Verdict(0, [Miss(Missed.TEST, MissKind.MATCHES_EVERYTHING)])

    verdict = _scored(test, key, reports)
    is_unchecked = liars is None and any(report.reply.has_suspects for report in reports)
    has_pried = not key.pries and any(report.reply.pried for report in reports)
    if verdict.score and (has_pried or is_unchecked):
        return replace(verdict, holds=(Hold(HoldKind.INSPECTION, (test.name,)),))
    return verdict


def without_values(second: Verdict, first: Verdict, *, alone: bool) -> Verdict:
    """A second run may hold solutions, so only what the first run also found is shown."""
    misses = [miss if miss in first.misses else _untold(miss) for miss in second.misses]
    return replace(second, misses=misses, alone=alone, remarked=True)


def worded_by(verdict: Verdict, reports: Sequence[StepReport]) -> Verdict:
    """With the visible test's message from a run in which no hidden test came before it."""
    error = next((error for report in reports for error in report.reply.errors), None)
    visible = _raised(Miss(Missed.VISIBLE_TEST), error, hidden=False)
    misses = [visible if miss.missed is Missed.VISIBLE_TEST else miss for miss in verdict.misses]
    return replace(verdict, misses=misses)


def _scored(test: MasterCell, key: TestKey, reports: Sequence[StepReport]) -> Verdict:
    points = test.points or 0
    misses, share = _checked(key, reports)
    last = reports[-1].last if reports and key.ends_in_score else None
    if last is None or last is True or (last is not False and math.isclose(last, points)):
        last = points
    else:
        last = last if last > 0 else 0  # False, a negative number or NaN
        partial = Miss(Missed.TEST, MissKind.PARTIAL_CREDIT, (f"{last:g}", f"{points:g}"))
        if last > points:
            return Verdict(0, [partial], holds=(Hold(HoldKind.TOO_MANY_POINTS, (test.name,)),))
        misses.append(partial)
    return Verdict(round(float(last) * share, 4) if misses else points, misses[:_MOST_MISSES])


def _checked(key: TestKey, reports: Sequence[StepReport]) -> tuple[list[Miss], float]:
    """The checks that were missed, and the share of the weight that the others have."""
    sent: dict[int, deque[SentValue]] = defaultdict(deque)
    for report in reports:
        for check in report.reply.checks:
            sent[check.site].append(check)
    misses, earned = [], 0.0
    for number, expected in enumerate(key.checks, 1):
        queue, wanted = sent[expected.site], expected.wanted
        check = queue.popleft() if queue else SentValue(expected.site)
        miss = Miss(Missed.CHECK, number=number, label=wanted.label, hint=wanted.hint)
        if check.value is UNSET:
            misses.append(_without_value(miss, check))
        elif difference := wanted.difference(check.value):
            misses.append(replace(_showing(miss, preview(check.value)), difference=difference))
        else:
            earned += wanted.weight
    return misses, earned / sum(check.wanted.weight for check in key.checks) if misses else 1


def _unfinished(report: StepReport) -> Miss:
    miss, result = _in_piece(report), report.result
    if result.ending is Ending.NOT_REACHED:
        return replace(miss, kind=MissKind.NOT_RUN)
    if result.cause:
        return replace(miss, kind=MissKind.STOPPED, details=(result.cause,))
    return _raised(miss, report.reply.error, hidden=report.hidden)


def _complaint(report: StepReport) -> Miss:
    if report.hidden:
        return replace(_in_piece(report), kind=MissKind.COMPLAINED)
    return _showing(_in_piece(report), report.reply.complaint[:1000])


def _without_value(miss: Miss, check: SentValue) -> Miss:
    if check.unsendable:
        return _showing(miss, check.unsendable[:100])
    if check.error:
        return _raised(miss, check.error, hidden=True)
    return replace(miss, kind=MissKind.NO_VALUE)


def _raised(miss: Miss, error: Failure | None, *, hidden: bool) -> Miss:
    if error is None:
        return replace(miss, kind=MissKind.UNFINISHED)
    name, message = error.type[:60], error.message[:1000].replace(HIDDEN_SUFFIX, "")
    # A hidden test's messages can quote its inputs and the expected value.
    if hidden and not (name == "NameError" and UNDEFINED.fullmatch(message)):
        message = ""
    if name == "AssertionError" and not message:
        return replace(miss, kind=MissKind.NOT_ACCEPTED)
    if name == "AssertionError" and not error.notebook_line:  # the test's own finding
        return _showing(miss, f"{name}: {message}")
    return replace(miss, kind=MissKind.RAISED, details=(name, message, error.notebook_line[:300]))


def _in_piece(report: StepReport) -> Miss:
    return Miss(Missed.HIDDEN_TEST if report.hidden else Missed.VISIBLE_TEST)


def _showing(miss: Miss, text: str) -> Miss:
    return replace(miss, kind=MissKind.TEXT, details=(text,))


def _untold(miss: Miss) -> Miss:
    kind = MissKind.RAISED if miss.kind is MissKind.RAISED else MissKind.UNTOLD
    return replace(miss, kind=kind, details=(), difference="")
