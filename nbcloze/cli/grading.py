"""The TA's commands for grading."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nbcloze.cli.common import AnyName, Jobs, Name, chosen, for_each, on_demand, open_course
from nbcloze.cli.terminal import HELD, terminal

if TYPE_CHECKING:
    from nbcloze.course.assignment import Assignment

Student = Annotated[str | None, typer.Option(metavar="ID", help="Only this student.")]


def grade(
    name: AnyName = None,
    student: Student = None,
    jobs: Jobs = None,
    force: Annotated[bool, typer.Option("--force", help="Also what is up to date.")] = False,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Let student code run with all of your own rights.")
    ] = False,
) -> None:
    """Grade what is out of date, and write feedback. Exits with 3 if anyone is held."""
    from nbcloze.cli.summaries import show_changes, show_class
    from nbcloze.commands.grade import grade
    from nbcloze.course.executors import student_executor
    from nbcloze.course.status import State, statuses

    def job(assignment: "Assignment") -> int:
        with on_demand(lambda: student_executor(course, jobs, cluster)) as executor:
            run = grade(assignment, executor, student=student, force=force, progress=terminal)
        show_class(assignment, run.statuses)
        show_changes(run)
        return HELD if any(each.state is State.HELD for each in run.statuses) else 0

    course = open_course()
    course.sandbox.enabled &= not no_sandbox
    assignments = chosen(course, name, submitted=True)
    if student is not None:
        theirs = [a for a in assignments if any(each.submission for each in statuses(a, student))]
        assignments = theirs or assignments  # then the first says that there is none
    for_each(assignments, job)


def status(name: AnyName = None, student: Student = None) -> None:
    """Show who is graded, absent, excused, out of date, repaired, held or awaiting marks."""
    from nbcloze.cli.summaries import show_class
    from nbcloze.course.status import statuses

    for assignment in chosen(open_course(), name, submitted=True):
        show_class(assignment, statuses(assignment, student))


def resolve(
    name: Name,
    student: Student = None,
    cause: Annotated[
        str | None,
        typer.Option(help="Only this cause, as `status` gives it, such as library or plotly."),
    ] = None,
    full_marks: Annotated[
        bool, typer.Option("--full-marks", help="Give each held cell all of its points.")
    ] = False,
) -> None:
    """Accept the scores of held work as they stand, for one student or a whole cause."""
    if student is None and cause is None:
        raise typer.BadParameter("Give --student or --cause. `nbcloze status` lists both.")
    from nbcloze.cli.summaries import show_class
    from nbcloze.commands.resolve import resolve

    (assignment,) = chosen(open_course(), name)
    ended = resolve(
        assignment, student=student, cause=cause, full_marks=full_marks, progress=terminal
    )
    show_class(assignment, ended)


def extend(
    name: Name,
    student: Annotated[str, typer.Argument(metavar="STUDENT", help="Their id.")],
    days: Annotated[
        float | None, typer.Option(min=0, max=1000, help="After the deadline. 0 takes it back.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="A time such as '2027-03-06 17:00'.")] = None,
) -> None:
    """Give one student a later deadline, before or after grading."""
    if (days is None) == (until is None):
        raise typer.BadParameter("Give either --days or --until.")
    from nbcloze.commands.extend import extend

    (assignment,) = chosen(open_course(), name)
    deadline = extend(assignment, student, until or timedelta(days or 0), terminal)
    terminal.say(f"{name} is due from {student} at {assignment.course.calendar.show(deadline)}.")


def excuse(
    name: Name,
    student: Annotated[str, typer.Argument(metavar="STUDENT", help="Their id.")],
    reason: Annotated[str, typer.Option(help="For staff. The student does not see it.")] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Make their work count again.")] = False,
) -> None:
    """Let one student off an assignment: they get no score, and count in no average."""
    if undo and reason:
        raise typer.BadParameter("--undo takes no --reason.")
    from nbcloze.commands.excuse import excuse, undo_excuse

    (assignment,) = chosen(open_course(), name)
    if undo:
        undo_excuse(assignment, student, terminal)
    else:
        excuse(assignment, student, reason, terminal)
    terminal.say(f"{student} is {'no longer ' if undo else ''}excused from {assignment.name}.")


def report(
    name: AnyName = None,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The course's report.html by default.")
    ] = None,
) -> None:
    """Write one page for staff on how the class did."""
    from nbcloze.commands.report import write_report

    course = open_course()
    if assignments := chosen(course, name, submitted=True):
        write_report(course, assignments, to := to or course.root / "report.html", terminal)
        terminal.say(f"Wrote {terminal.path(to)}")
