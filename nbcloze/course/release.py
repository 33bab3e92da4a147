"""`nbcloze release`: check the masters, then write what students get."""

from collections.abc import Callable
from contextlib import closing

import nbformat

from nbcloze.course.grade import prepare
from nbcloze.course.grader import start_marker
from nbcloze.errors import MasterError
from nbcloze.execution.interface import Executor
from nbcloze.files import copy_into, replacing
from nbcloze.notebooks.master import Master
from nbcloze.observer import SILENT, Observer
from nbcloze.records.assignment import Assignment


def release(
    assignment: Assignment, engine: Callable[[], Executor] | None, observer: Observer = SILENT
) -> None:
    """With no `engine`, the masters are not run. A refusal leaves the last release in place."""
    assignment.check_files()
    notebooks = {f"{m.name}.ipynb": release_text(m).encode() for m in assignment.masters}
    if engine:
        check_runs(assignment, engine())
    with assignment.course.locked(observer.say):
        prepare(assignment, observer)
        with replacing(assignment.folder("release")) as folder:
            copy_into(folder, {name: file.content for name, file in assignment.files.items()})
            copy_into(folder, {**notebooks})


def check_runs(assignment: Assignment, executor: Executor) -> None:
    for master in assignment.masters:
        with closing(start_marker(assignment, master, executor)) as marker:
            if marker.faults:
                raise MasterError(
                    f"{assignment.name} was not released, since the master fails its own tests:\n  "
                    + "\n  ".join(marker.faults)
                    + "\nFix that, or release it as it is with `nbcloze release --force`."
                )


def release_text(master: Master) -> str:
    return f"{nbformat.writes(master.release)}\n"
