"""`nbcloze excuse`: let one student off an assignment. Their work and its marks are kept."""

from nbcloze import limits
from nbcloze.course.assignment import Assignment
from nbcloze.course.status import statuses
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.excusals import read_excusals, write_excusal
from nbcloze.progress import SILENT, Progress


def excuse(
    assignment: Assignment, student: str, reason: str = "", progress: Progress = SILENT
) -> None:
    """Only this student, also if they are in a group. The reason is for staff."""
    if len(reason) > limits.EXCUSAL_REASON:
        raise NbclozeError(f"The reason is past the limit of {limits.EXCUSAL_REASON} characters.")
    with assignment.course.locked(progress.say):
        if not statuses(assignment, student):
            raise NbclozeError(f"No student has the id {student!r}.")
        with assignment.course.gradebook.transaction() as session:
            write_excusal(session, assignment.name, student, " ".join(reason.split()))


def undo_excuse(assignment: Assignment, student: str, progress: Progress = SILENT) -> None:
    course = assignment.course
    with course.locked(progress.say), course.gradebook.transaction() as session:
        if student not in read_excusals(session, assignment.name):
            raise NbclozeError(f"{student} is not excused from {assignment.name}.")
        write_excusal(session, assignment.name, student, None)
