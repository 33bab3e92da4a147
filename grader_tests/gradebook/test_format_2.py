"""A course that was graded, marked and resolved before the gradebook had the desk's tables."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from grader_tests.courses import Workspace
from grader_tests.marking import Marking
from nbcloze.commands.export import export

HERE = Path(__file__).parent
NAME = "averages"


def unpack(tmp_path, number):
    workspace = Workspace(tmp_path / "course")
    shutil.rmtree(workspace.root)
    shutil.unpack_archive(HERE / f"format-{number}" / "course.tar.gz", tmp_path, filter="data")
    return workspace


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return set(connection.iterdump())


def test_it_keeps_every_row_and_gives_the_same_exports(tmp_path):
    course = unpack(tmp_path, 2)
    before = dump(course.root / "gradebook.db")
    assignment = course.assignment(NAME)
    assignment.course.gradebook.close()
    assert before - dump(course.root / "gradebook.db") == {
        'INSERT INTO "nbcloze_format" VALUES(2);'
    }
    assert [dump(each) for each in course.root.glob("*.backup")] == [before]
    for format_, expected in {"csv": "expected.csv", "canvas": "expected-canvas.csv"}.items():
        export([assignment], format_, tmp_path / expected)
        assert (tmp_path / expected).read_text() == (HERE / "format-2" / expected).read_text()
    assert course.grade(NAME).graded == 0


@pytest.mark.parametrize("number", [1, 2])
def test_the_desk_shows_its_marks_and_keeps_them_in_the_history(tmp_path, number):
    desk = Marking(unpack(tmp_path, number), "outlier", NAME)
    student, comment = "demo-001-right", "Good start; say why (001)."
    opened = desk.open(student).opened
    assert (opened.answer.manual, opened.answer.mark.remark) == (0.5, comment)
    assert opened.is_current and opened.graded.work.answer
    desk.give(student, by_hand=1)
    assert desk.history(student) == [("mark", "Ada", 1, ""), ("elsewhere", "", 0.5, comment)]
