"""The instructor's commands."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nbcloze.cli.common import AnyName, Jobs, Name, chosen, for_each, on_demand, open_course
from nbcloze.cli.terminal import FAILED, terminal

if TYPE_CHECKING:
    from nbcloze.course.assignment import Assignment


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    empty: Annotated[bool, typer.Option("--empty", help="Leave out the assignments.")] = False,
) -> None:
    """Make a course, with the four assignments."""
    from nbcloze.commands.init import init

    added = init(folder, empty=empty)
    contents = f", with {', '.join(added)}" if added else ""
    terminal.say(f"Made a course in {folder}{contents}.")
    terminal.say(f"Go there and run `nbcloze {'release' if added else 'new NAME'}`.")


def new(name: Name) -> None:
    """Add an assignment, starting from a small example master."""
    from nbcloze.commands.init import add_example

    path = add_example(open_course().folder("source", name), name)
    terminal.say(f"Wrote {terminal.path(path)}. Edit it, then run `nbcloze audit {name}`.")


def audit(name: AnyName = None, jobs: Jobs = None) -> None:
    """Test the tests: do they catch wrong answers, and pass right ones?"""
    from nbcloze.cli.summaries import show_audit
    from nbcloze.commands.audit import audit
    from nbcloze.course.executors import master_executor

    def job(assignment: "Assignment") -> int:
        with closing(master_executor(course, jobs)) as executor:
            findings = sum(show_audit(*each) for each in audit(assignment, executor, terminal))
        return FAILED if findings else 0

    course = open_course()
    for_each(chosen(course, name), job)


def release(
    name: AnyName = None,
    force: Annotated[
        bool, typer.Option("--force", help="Release even a master that fails its own tests.")
    ] = False,
) -> None:
    """Check the master, then write the students' version to release/."""
    from nbcloze.commands.release import release
    from nbcloze.course.executors import master_executor

    def job(assignment: "Assignment") -> int:
        with on_demand(lambda: master_executor(course)) as executor:
            release(assignment, None if force else executor, terminal)
        terminal.say(f"Released {terminal.path(assignment.folder('release'))}")
        return 0

    course = open_course()
    for_each(chosen(course, name), job)


def simulate(
    name: Name,
    students: Annotated[int, typer.Option(min=1, max=100_000, help="How many.")] = 12,
    kinds: Annotated[
        str,
        typer.Option(help="Kinds of work to take in turn, as in right,wrong. A mix by default."),
    ] = "",
    download: Annotated[
        Path | None,
        typer.Option(metavar="ZIP", help="Write a Canvas download and roster, for `collect`."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Another number gives another class.")] = 0,
) -> None:
    """Put a made-up class into submitted/."""
    from nbcloze.commands.simulate import make_class, submit, write_download

    (assignment,) = chosen(open_course(), name)
    class_ = make_class(assignment, students, kinds.replace(",", " ").split(), seed)
    if download:
        roster = write_download(assignment, class_, download)
        terminal.say(f"Wrote {students} made-up students to {download}, and the roster {roster}.")
        return
    for student in terminal.track(class_, students, "Simulating"):
        submit(assignment, student)
    terminal.say(f"{students} made-up students handed in {assignment.name}.")
