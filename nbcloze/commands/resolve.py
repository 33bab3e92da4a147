"""`nbcloze resolve`: accept the scores of held work as they stand, or give full marks."""

from nbcloze.course.assignment import Assignment
from nbcloze.course.feedback import update_feedback
from nbcloze.course.status import StudentStatus, group_statuses, store_lateness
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
        with assignment.course.gradebook.transaction() as session:
            for each in class_:
                if each.is_holder and (holds := chosen.get(each.holder)):
                    assert each.result and each.marks
                    stored = assignment.name, each.holder, each.result, each.marks
                    accept_scores(session, *stored, holds, full_marks=full_marks)
        after = group_statuses(assignment, student)
        store_lateness(assignment, after)
        update_feedback(after, progress)
    return [each for each in after if chosen.get(each.student.id)]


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
