"""nbgrader itself, called as its users call it."""

import os
import subprocess
from contextlib import chdir, suppress

import psutil
import pytest
from nbgrader.apps import NbGraderAPI

from grader_tests.courses import BIN
from nbcloze.course.settings import load_config

SYSTEM_PATH = "/usr/bin:/bin"


def call(root, method, *arguments, success=True, **options):
    """One call of nbgrader's Python API, which spares the start of a command. Returns its log."""
    with chdir(root), pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(BIN), prepend=os.pathsep)  # for alembic
        config = load_config(root)
        config.CourseDirectory.root = str(root)
        result = getattr(NbGraderAPI(config=config), method)(*arguments, **options)
    assert result["success"] is success, result
    return result.get("log", "")


def unactivated(folder, program, *arguments, expect=0):
    """A command from a venv that is not on PATH. Returns all that it printed."""
    environment = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    done = subprocess.run(
        [BIN / program, *map(str, arguments)],
        cwd=folder,
        env=environment | {"PATH": SYSTEM_PATH},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == expect, done.stdout
    return done.stdout


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def entries(workspace, name="hw"):
    """All that is marked, by student, notebook and cell, as nbgrader reads it."""
    with workspace.gradebook() as book:
        return {
            (each.student_id, notebook.name, grade.name): (
                grade.auto_score,
                grade.manual_score,
                grade.extra_credit,
                grade.needs_manual_grade,
            )
            for each in book.assignment_submissions(name)
            for notebook in each.notebooks
            for grade in notebook.grades
        }


def processes_with(variable):
    """Those that have this variable in their environment."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if variable in process.environ() else []
    return found
