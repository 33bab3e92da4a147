"""`nbcloze extend`: a later deadline for one student, before or after they hand in."""

from datetime import datetime, timedelta

from nbcloze.course.assignment import Assignment
from nbcloze.course.feedback import update_feedback
from nbcloze.course.status import group_statuses, store_lateness
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.lateness import write_extension
from nbcloze.progress import SILENT, Progress


def extend(
    assignment: Assignment, student: str, until: str | timedelta, progress: Progress = SILENT
) -> datetime:
    """`until` is a time as staff type it, or how long after the class's deadline."""
    course, calendar = assignment.course, assignment.course.calendar
    with course.locked(progress.say):
        if not (due := assignment.due()):
            raise NbclozeError(f"{assignment.name} has no deadline. Set c.Deadlines.due first.")
        group = [each.student.id for each in group_statuses(assignment, student)]
        if not group:
            progress.say(f"No student has the id {student!r} yet. The extension waits for them.")
        if isinstance(until, str):
            deadline = calendar.deadline(until)
        else:
            deadline = calendar.to_utc(calendar.local(due) + until)  # the same hour on the clock
        if deadline < due:
            raise NbclozeError(f"That is before the deadline, {calendar.show(due)}.")
        with course.gradebook.transaction() as session:
            write_extension(session, assignment.name, student, deadline if deadline > due else None)
        after = group_statuses(assignment, student)
        store_lateness(assignment, after)
        update_feedback(after, progress)
    if len(group) > 1:
        progress.say(f"{', '.join(group)} are a group. The latest of their deadlines covers all.")
    return deadline
