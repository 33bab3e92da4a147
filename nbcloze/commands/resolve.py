"""`nbcloze resolve`: accept the scores of held work as they stand, or give full marks."""

from collections.abc import Collection, Mapping, Sequence

from nbcloze.course.assignment import Assignment
from nbcloze.course.feedback import update_feedback
from nbcloze.course.status import StudentStatus, group_statuses, statuses, store_lateness
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.results import accept_scores
from nbcloze.progress import SILENT, Progress
from nbcloze.results import Hold


def resolve(
    assignment: Assignment,
    *,
    student: str | None = None,
    cause: str | None = None,
    full_marks: bool = False,
    progress: Progress = SILENT,
) -> list[StudentStatus]:
    """End the holds of one student, of one cause, or of both. Returns whose holds ended.

    With `full_marks`, each held cell is given its points as a manual mark.
    """
    with assignment.course.locked(progress.say):
        class_ = group_statuses(assignment, student)
        chosen = {
            each.student.id: {hold for hold in each.holds if _is(hold, cause)}
            for each in class_
            if each.is_current
        }
        if not any(chosen.values()):
            raise NbclozeError(_why_nobody(assignment, class_, student, cause))
        _accept(assignment, class_, chosen, full_marks=full_marks)
        after = _take_in(assignment, student, progress)
    return [each for each in after if chosen.get(each.student.id)]


def resolve_hold(
    assignment: Assignment, hold: Hold, holders: Collection[str], *, full_marks: bool = False
) -> list[str]:
    """End this very hold, in these students' submissions alone. Returns whose it ended."""
    with assignment.course.locked():
        class_ = [each for each in statuses(assignment) if each.holder in holders]
        chosen = {
            each.student.id: {hold} for each in class_ if each.is_current and hold in each.holds
        }
        _accept(assignment, class_, chosen, full_marks=full_marks)
        _take_in(assignment, next(iter(holders)) if len(holders) == 1 else None, SILENT)
    return list(chosen)


def _accept(
    assignment: Assignment,
    class_: Sequence[StudentStatus],
    chosen: Mapping[str, set[Hold]],
    *,
    full_marks: bool,
) -> None:
    with assignment.course.gradebook.transaction() as session:
        for each in class_:
            if each.is_holder and (holds := chosen.get(each.holder)):
                assert each.result and each.marks
                stored = assignment.name, each.holder, each.result, each.marks
                accept_scores(session, *stored, holds, full_marks=full_marks)


def _take_in(
    assignment: Assignment, student: str | None, progress: Progress
) -> list[StudentStatus]:
    """Bring penalties, groups' copies and pages into line with the new scores."""
    after = group_statuses(assignment, student)
    store_lateness(assignment, after)
    update_feedback(after, progress)
    return after


def _is(hold: Hold, cause: str | None) -> bool:
    """`cause` is a kind, such as `library`, or one thing that is lacking, such as `plotly`."""
    return cause is None or cause.lower() in (hold.cause, hold.subject.lower())


def _why_nobody(
    assignment: Assignment, class_: list[StudentStatus], student: str | None, cause: str | None
) -> str:
    if student is not None and not class_:
        return f"No student has the id {student!r}."
    causes = {hold.cause for each in class_ if each.is_current for hold in each.holds}
    if student is not None and not causes:
        return f"{student} is not held in {assignment.name}, but {class_[0].state}."
    if not causes:
        return f"Nobody is held in {assignment.name}."
    return f"No hold has the cause {cause!r}. The causes are: {', '.join(sorted(causes))}."
