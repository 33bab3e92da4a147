"""What `grade`, `status` and `audit` print."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from nbcloze.audit.checks import AuditCheck, Kind
from nbcloze.cli.terminal import terminal
from nbcloze.course.assignment import Assignment
from nbcloze.course.status import State, StudentStatus, students_by_hold
from nbcloze.master.model import Master
from nbcloze.render.wording import REMEDIES, hold_headline
from nbcloze.results import Hold

if TYPE_CHECKING:
    from nbcloze.commands.grade import GradingRun


def show_class(assignment: Assignment, class_: Sequence[StudentStatus]) -> None:
    if class_:
        terminal.table(assignment.name, ("Student", "State", "Score", "Notes"), map(_row, class_))
    for each in class_:
        for repair in each.repairs:
            terminal.say(f"{each.student.id}: repaired. {repair}", "dim")
    for each in class_:
        for remark in each.remarks():
            terminal.say(f"{each.student.id}: {remark}", "yellow")
    _show_holds(assignment, class_)
    states = Counter(each.state for each in class_)
    counts = [f"{states[state]} {state}" for state in State if states[state]]
    if repaired := sum(bool(each.repairs) for each in class_):
        counts[-1] += f"; {repaired} repaired"
    terminal.say(f"{assignment.name}: {', '.join(counts) or 'no students'}.", "bold")
    if states[State.AWAITING]:
        terminal.advise("Mark written answers with `nbcloze serve`.")


def _show_holds(assignment: Assignment, class_: Sequence[StudentStatus]) -> None:
    held = students_by_hold(class_)
    students = {hold: [each.student.id for each in held[hold]] for hold in held}
    for hold, ids in students.items():
        title = "Held" if hold.hides_score else "Open"
        terminal.say(f"{title}: {hold_headline(hold, len(ids))} ({', '.join(ids)})", "yellow")
        accept = f"nbcloze resolve {shlex.quote(assignment.name)} {_option(hold, students)}"
        terminal.advise(f"  {REMEDIES[hold.cause]} To accept the scores as they stand: {accept}")


def _option(hold: Hold, students: Mapping[Hold, list[str]]) -> str:
    """The shortest option of `nbcloze resolve` that ends this hold and no other."""
    others = {other: ids for other, ids in students.items() if other != hold}
    first, *rest = students[hold]
    if not rest and all(first not in ids for ids in others.values()):
        return f"--student {shlex.quote(first)}"
    if all(other.cause != hold.cause for other in others):
        return f"--cause {hold.cause}"
    return f"--cause {shlex.quote(hold.subject)}"


def show_changes(run: "GradingRun") -> None:
    for student, (old, new) in run.changed.items():
        terminal.say(f"Changed: {student} from {old:g} to {'held' if new is None else f'{new:g}'}")
    pages = [each for each in run.statuses if each.is_current and each.is_holder]
    terminal.say(f"Graded {run.graded} now; {len(pages) - run.graded} were up to date.")
    if pages:
        folder = pages[0].assignment.folder("feedback", "<student>")
        terminal.advise(f"Feedback is in {terminal.path(folder)}")


def show_audit(master: Master, results: Sequence[AuditCheck]) -> int:
    """Returns the number of findings."""
    rows: dict[str, list[AuditCheck]] = {}
    for result in results:
        rows.setdefault(master.score_group_of(result.cell), []).append(result)
    terminal.table(
        f"{master.name}: checks passed",
        ("Part", *(kind.capitalize() for kind in Kind)),
        ([name, *(_tally(own, kind) for kind in Kind)] for name, own in rows.items()),
    )
    findings = [result for result in results if result.finding]
    for each in findings:
        line = f", line {each.line}" if each.line else ""
        terminal.say(f"{master.name}, {each.cell.name}{line}: {each.finding}", "red")
    if any(each.kind is Kind.MUTANT for each in findings):
        terminal.say(
            "For each survivor, strengthen the test, or declare it `# RIGHT:` or `# SAME:`."
        )
    count = "1 finding" if len(findings) == 1 else f"{len(findings) or 'no'} findings"
    terminal.say(f"{master.name}: {len(results)} checks, {count}.", "bold")
    return len(findings)


def _row(status: StudentStatus) -> list[str]:
    has_score = status.score is not None and not status.is_excused
    score = f"{status.score:g} / {status.points:g}" if has_score else ""
    notes = {
        f"with {status.holder}": not status.is_holder,
        "see below": status.attention,
        "repaired": status.repairs,
        f"late: -{status.penalty.total:g}": status.penalty.total and not status.is_excused,
    }
    return [status.student.id, status.state, score, ", ".join(n for n in notes if notes[n])]


def _tally(results: Sequence[AuditCheck], kind: Kind) -> str:
    passed = [not result.finding for result in results if result.kind is kind]
    return f"{sum(passed)}/{len(passed)}" if passed else "-"
