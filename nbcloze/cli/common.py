"""What the commands share."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nbcloze.cli.terminal import FAILED, terminal
from nbcloze.errors import MasterError

if TYPE_CHECKING:
    from nbcloze.course.assignment import Assignment
    from nbcloze.course.folder import Course
    from nbcloze.execution.interface import Executor

Name = Annotated[str, typer.Argument(metavar="ASSIGNMENT", show_default=False)]
AnyName = Annotated[
    str | None, typer.Argument(metavar="[ASSIGNMENT]", help="All that apply, if left out.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, help="Kernels to run at once. One for each core by default.")
]


def open_course() -> "Course":
    from nbcloze.course.folder import Course

    gc.freeze()  # all that nbgrader has imported stays, so the collector can pass over it
    course = Course.open(Path.cwd())
    if course.directory.groupshared:
        os.umask(0o002)
    return course


def chosen(course: "Course", name: str | None, *, submitted: bool = False) -> list["Assignment"]:
    """The assignment that is named. Else all, or all for which work has been handed in."""
    from nbcloze.course.assignment import Assignment

    everything = [n for n in course.assignment_names() if not submitted or course.submitters(n)]
    if not (name or everything):
        nothing = "Nothing has been handed in: see `nbcloze collect --help`."
        terminal.say(nothing if submitted else "There are no masters: see `nbcloze new --help`.")
    return [Assignment(course, each) for each in ([name.rstrip("/")] if name else everything)]


def for_each(assignments: Sequence["Assignment"], job: Callable[["Assignment"], int]) -> None:
    """`job` gives an exit code. One broken master does not stop the other assignments."""
    codes = set()
    for assignment in assignments:
        try:
            codes.add(job(assignment))
        except MasterError as error:
            terminal.complain(str(error))
            codes.add(FAILED)
    raise typer.Exit(min(codes - {0}, default=0))


@contextmanager
def on_demand(start: Callable[[], "Executor"]) -> Iterator[Callable[[], "Executor"]]:
    """An executor that is started only if it is needed.

    Each assignment gets its own: the libraries that one has loaded must not change another's score.
    """
    with ExitStack() as stack:
        yield cache(lambda: stack.enter_context(closing(start())))
