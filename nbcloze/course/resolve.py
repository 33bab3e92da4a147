"""`nbcloze resolve`: accept the scores of held work as they stand."""

from dataclasses import replace

from nbcloze.course.feedback import update_feedback
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.results import accept_scores
from nbcloze.holds import Hold
from nbcloze.observer import SILENT, Observer
from nbcloze.records.assignment import Assignment
from nbcloze.records.standing import Standing, State, group_standings, store_lateness


def resolve(
    assignment: Assignment,
    *,
    student: str | None = None,
    cause: str | None = None,
    observer: Observer = SILENT,
) -> list[Standing]:
    """End the holds of one student, of one cause, or of both. Returns whose holds ended."""
    with assignment.course.locked(observer.say):
        class_ = group_standings(assignment, student)
        held = [each for each in class_ if each.state is State.HELD]
        chosen = {each.student.id: {h for h in each.held if _is(h, cause)} for each in held}
        held = [each for each in held if chosen[each.student.id]]
        if not held:
            raise NbclozeError(_why_nobody(assignment, class_, student, cause))
        with assignment.course.gradebook.transaction() as session:
            for each in (each for each in held if each.is_holder):
                assert each.result and each.marks
                cells = {
                    place: replace(cell, accepted=True)
                    for place, cell in each.result.cells.items()
                    if cell.held in chosen[each.student.id]
                }
                result = replace(each.result, cells={**each.result.cells, **cells})
                accept_scores(session, each.structure, each.student.id, result, each.marks)
        after = group_standings(assignment, student)
        store_lateness(assignment, after)
        update_feedback(after, observer)
    return [each for each in after if chosen.get(each.student.id)]


def _is(hold: Hold, cause: str | None) -> bool:
    """`cause` is a kind, such as `library`, or one thing that is lacking, such as `plotly`."""
    return cause is None or cause.lower() in (hold.cause, hold.subject.lower())


def _why_nobody(
    assignment: Assignment, class_: list[Standing], student: str | None, cause: str | None
) -> str:
    if student is not None and not class_:
        return f"No student has the id {student!r}."
    if student is not None and class_[0].state is not State.HELD:
        return f"{student} is not held in {assignment.name}, but {class_[0].state}."
    causes = {hold.cause for each in class_ if each.state is State.HELD for hold in each.held}
    if not causes:
        return f"Nobody is held in {assignment.name}."
    return f"No hold has the cause {cause!r}. The causes are: {', '.join(sorted(causes))}."
