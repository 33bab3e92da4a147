"""Small real courses for tests: write a master, hand work in, grade it, read the result."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from textwrap import dedent

import nbformat
import pytest
from nbgrader.api import Gradebook

from nbcloze.commands.grade import grade
from nbcloze.commands.init import init
from nbcloze.course.assignment import Assignment
from nbcloze.course.executors import student_executor
from nbcloze.course.folder import Course
from nbcloze.course.status import statuses

REPOSITORY = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def text(source):
    return nbformat.v4.new_markdown_cell(dedent(source).strip("\n"))


def code(source):
    return nbformat.v4.new_code_cell(dedent(source).strip("\n"))


def tagged(cell, grade_id, **tags):
    roles = {"grade": False, "solution": False, "locked": False, "task": False}
    cell.metadata.nbgrader = {**roles, "schema_version": 3, "grade_id": grade_id, **tags}
    return cell


def given(grade_id, source):
    return tagged(code(source), grade_id, locked=True)


def answer(grade_id, source):
    return tagged(code(source), grade_id, solution=True)


def check(grade_id, source, points=1):
    """An "Autograder tests" cell."""
    return tagged(code(source), grade_id, grade=True, locked=True, points=points)


def written(grade_id, source="The model answer.", points=1):
    return tagged(text(source), grade_id, grade=True, solution=True, points=points)


def hidden(source):
    return f"### BEGIN HIDDEN TESTS\n{dedent(source).strip()}\n### END HIDDEN TESTS"


def block(source):
    return f"### BEGIN SOLUTION\n{dedent(source).strip()}\n### END SOLUTION"


def small_master():
    """As for stock nbgrader: 2 + 3 automatic points, and 5 for staff to give."""
    return [
        text("# Sums and squares"),
        given("numbers", "numbers = [1, 2, 3]"),
        answer("total", block("total = sum(numbers)")),
        check("total_test", hidden("assert total == 6"), points=2),
        answer("squares", block("squares = [n * n for n in numbers]")),
        check("squares_test", hidden("assert squares == [1, 4, 9]"), points=3),
        written("why", points=5),
    ]


def write_notebook(path, cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    master = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
    # Jupyter keeps a cell's id when the master is edited.
    master.cells = [
        cell | {"id": cell.metadata.get("nbgrader", {}).get("grade_id") or f"cell-{at}"}
        for at, cell in enumerate(cells)
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(master))
    return path


def cell_of(notebook, grade_id):
    tags = ((cell, cell["metadata"].get("nbgrader", {})) for cell in notebook["cells"])
    return next(cell for cell, own in tags if own.get("grade_id") == grade_id)


class Workspace:
    """A course folder. Each call opens it afresh, as each command does."""

    def __init__(self, root, settings=""):
        self.root = root
        init(root, empty=True)
        self.configure(settings)

    def configure(self, settings):
        with (self.root / "nbgrader_config.py").open("a") as file:
            file.write(f"\n{dedent(settings)}\n")

    def write_master(self, cells, name="hw", notebook=None):
        return write_notebook(self.root / "source" / name / f"{notebook or name}.ipynb", cells)

    def assignment(self, name="hw"):
        return Assignment(Course.open(self.root), name)

    def work(self, name="hw", notebook=None, *, solved=True, **answers):
        """A student's notebook as a dict: right or untouched, but for `answers` by grade id."""
        masters = self.assignment(name).masters
        master = next(each for each in masters if each.name == (notebook or masters[0].name))
        work = json.loads(json.dumps(master.release))
        for slot in master.answers:
            usual = slot.solved if slot.kind == "code" else "My own words."
            source = answers.get(slot.grade_id, usual if solved else slot.released)
            work["cells"][slot.index]["source"] = source
        return work

    def submit(self, student, content, name="hw", file=None):
        path = Course.open(self.root).folder("submitted", name, student) / (file or f"{name}.ipynb")
        path.parent.mkdir(parents=True, exist_ok=True)
        data = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def grade(self, name="hw", **options):
        assignment = self.assignment(name)
        with ExitStack() as stack:

            def executor():
                return stack.enter_context(closing(student_executor(assignment.course)))

            return grade(assignment, executor, **options)

    def statuses(self, name="hw"):
        return {each.student.id: each for each in statuses(self.assignment(name))}

    def page(self, student, name="hw", notebook=None):
        folder = Course.open(self.root).folder("feedback", name, student)
        return (folder / f"{notebook or name}.html").read_text()

    def gradebook(self):
        """nbgrader's own view of it."""
        return Gradebook(f"sqlite:///{self.root / 'gradebook.db'}")

    def mark(self, student, grade_id, score, comment=None, name="hw"):
        """As formgrader stores a mark."""
        with self.gradebook() as book:
            entry = book.find_grade(grade_id, name, name, student)
            entry.manual_score, entry.needs_manual_grade = score, False
            if comment:
                book.find_comment(grade_id, name, name, student).manual_comment = comment
            book.db.commit()

    def start(self, program, *arguments, **options):
        return subprocess.Popen(
            [BIN / program, *map(str, arguments)],
            cwd=self.root,
            env=os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, program, *arguments, expect=0):
        """A real command, such as nbcloze or nbgrader. Returns all that it printed."""
        process = self.start(program, *arguments)
        printed, _ = process.communicate()
        assert process.returncode == expect, printed
        return printed


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "course")


@pytest.fixture
def small(workspace):
    """A course with `small_master` as the assignment hw."""
    workspace.write_master(small_master())
    return workspace
