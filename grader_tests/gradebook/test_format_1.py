"""A course that was collected, graded and marked when results were stored in format 1."""

import re
import shutil
from datetime import datetime
from pathlib import Path

import nbformat
import pytest

from grader_tests.courses import Workspace
from nbcloze.commands.export import export
from nbcloze.course.status import State

STORED = Path(__file__).parent / "format-1"
NAME = "averages"


@pytest.fixture
def course(tmp_path):
    workspace = Workspace(tmp_path / "course")
    shutil.rmtree(workspace.root)
    shutil.unpack_archive(STORED / "course.tar.gz", tmp_path, filter="data")
    return workspace


def check_exports(course):
    for format_, expected in {"csv": "expected.csv", "canvas": "expected-canvas.csv"}.items():
        to = course.root.parent / expected
        export([course.assignment(NAME)], format_, to)
        lines = (STORED / expected).read_text().splitlines()
        if format_ == "canvas":  # where a row with an empty score would erase a grade
            lines = [line for line in lines if not line.endswith(",")]
        assert to.read_text().splitlines() == lines


def test_it_opens_with_its_scores_marks_comments_extension_and_ids(course):
    statuses = course.statuses(NAME)
    late, extended = statuses["demo-001-right"], statuses["demo-008-right"]
    assert (late.state, late.score, late.penalty.total) == (State.GRADED, 2.8, 0.7)
    assert late.marks.grades[NAME, "outlier"].manual == 0.5
    assert late.marks.comments == {(NAME, "outlier"): "Good start; say why (001)."}
    assert late.student.lms_user_id == "40001"
    assert (extended.score, extended.own_due) == (3.5, datetime(2027, 3, 7, 16))
    assert statuses["demo-006-truncated"].state is State.HELD


def test_it_gives_the_same_exports_before_and_after_a_regrade(course):
    check_exports(course)
    assert course.grade(NAME).graded == 0
    check_exports(course)
    run = course.grade(NAME, force=True)
    assert (run.graded, run.changed) == (8, {})
    check_exports(course)


def test_its_pages_are_made_again_with_all_that_they_said(course):
    def words(student):
        text = re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", course.page(student, NAME))
        return set(text.split())

    readable = [f.name for f in (course.root / "feedback").iterdir() if "truncated" not in f.name]
    stored = {student: words(student) for student in readable if student.startswith("demo")}
    shutil.rmtree(course.root / "feedback")
    assert (len(stored), course.grade(NAME).graded) == (7, 0)
    gone = {word for student in stored for word in stored[student] - words(student)}
    assert gone == {"Cell", "In[2]", "line"}  # a traceback's place is now "Line 3"


def test_a_new_mark_reaches_the_page_without_a_regrade(course):
    course.mark("demo-003-different", "outlier", 1, "Well put.", NAME)
    assert course.grade(NAME).graded == 0
    assert "Well put." in course.page("demo-003-different", NAME)


def test_a_graded_notebook_that_staff_have_saved_is_graded_again(course):
    path = course.root / "autograded/demo-002-wrong" / NAME / f"{NAME}.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[-1].source += " A note by staff."
    nbformat.write(notebook, path)
    assert course.grade(NAME).graded == 1
    assert "A note by staff" not in course.page("demo-002-wrong", NAME)
    check_exports(course)
