"""`nbcloze release`: check the masters, then write what students get."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import nbformat

from nbcloze.commands.grade import prepare
from nbcloze.course.assignment import OUTPUTS, Assignment
from nbcloze.course.leftovers import written_files
from nbcloze.errors import MasterError
from nbcloze.execution.interface import Executor
from nbcloze.files import copy_into, replacing
from nbcloze.grading.grader import start_marker
from nbcloze.master.model import Master
from nbcloze.progress import SILENT, Observer


def release(
    assignment: Assignment, engine: Callable[[], Executor] | None, observer: Observer = SILENT
) -> None:
    """With no `engine`, the masters are not run. A refusal leaves the last release in place."""
    assignment.check_masters()
    notebooks = {f"{m.name}.ipynb": release_text(m).encode() for m in assignment.masters}
    if engine:
        check_runs(assignment, engine(), observer)
    assignment.check_files()
    with assignment.course.locked(observer.say):
        prepare(assignment, observer)
        with replacing(assignment.folder("release")) as folder:
            copy_into(folder, other_files(assignment))
            copy_into(folder, {**notebooks})


def check_runs(assignment: Assignment, executor: Executor, observer: Observer) -> None:
    """Run the masters: to learn which files they write, and then without those."""
    assignment.outputs = written_files(assignment, executor)
    for name in sorted(assignment.source_files.keys() - assignment.files.keys()):
        observer.say(f"{assignment.name}: {name} is not released, since the master writes it.")
    for master in assignment.masters:
        with closing(start_marker(assignment, master, executor)) as marker:
            if marker.faults:
                raise MasterError(
                    f"{assignment.name} was not released, since the master fails its own tests:\n  "
                    + "\n  ".join(marker.faults)
                    + "\nFix that, or release it as it is with `nbcloze release --force`."
                )


def other_files(assignment: Assignment) -> dict[str, Path | bytes]:
    """All of a release but its notebooks."""
    files = {name: file.content for name, file in assignment.files.items()}
    if assignment.outputs:
        files[OUTPUTS] = "".join(f"{name}\n" for name in sorted(assignment.outputs)).encode()
    return files


def release_text(master: Master) -> str:
    return f"{nbformat.writes(master.release)}\n"
