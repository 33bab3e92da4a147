"""`nbcloze release`: check the masters, then write what students get."""

from collections.abc import Callable
from pathlib import Path

import nbformat

from nbcloze.commands.grade import prepare
from nbcloze.course.assignment import OUTPUTS, Assignment
from nbcloze.course.leftovers import written_files
from nbcloze.errors import MasterError
from nbcloze.execution.interface import Executor
from nbcloze.files import copy_into, replacing
from nbcloze.grading.grader import notebook_grader
from nbcloze.master.model import Master
from nbcloze.progress import SILENT, Progress


def release(
    assignment: Assignment, executor: Callable[[], Executor] | None, progress: Progress = SILENT
) -> None:
    """With no `executor`, the masters are not run. A refusal leaves the last release in place."""
    assignment.check_masters()
    notebooks = {f"{m.name}.ipynb": release_text(m).encode() for m in assignment.masters}
    if executor:
        check_runs(assignment, executor(), progress)
    assignment.check_files()
    with assignment.course.locked(progress.say):
        prepare(assignment, progress)
        with replacing(assignment.folder("release")) as folder:
            copy_into(folder, other_files(assignment))
            copy_into(folder, {**notebooks})


def check_runs(assignment: Assignment, executor: Executor, progress: Progress) -> None:
    """Run the masters: to learn which files they write, and then without those."""
    assignment.outputs = written_files(assignment, executor)
    for name in sorted(assignment.source_files.keys() - assignment.files.keys()):
        progress.say(f"{assignment.name}: {name} is not released, since the master writes it.")
    for master in assignment.masters:
        grader = notebook_grader(assignment.materials, master, executor)
        if grader.faults:
            raise MasterError(
                f"{assignment.name} was not released, since the master fails its own tests:\n  "
                + "\n  ".join(grader.faults)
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
