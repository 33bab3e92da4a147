"""nbgrader's own commands in an nbcloze course, from a venv that is not activated."""

import csv
import shutil
import uuid

import psutil
import pytest

from grader_tests.courses import Workspace, answer, block, check, hidden, small_master
from grader_tests.nbgrader_plugin.stock import call, contents, entries, processes_with, unactivated
from nbcloze.commands.release import release

# Every kernel gets this variable, so one that outlives its command can be found.
MARK = f"MARK_{uuid.uuid4().hex}"
SETTINGS = f"""
    c.Sandbox.environment = {{"{MARK}": "1"}}
    c.Deadlines.timezone = "Europe/Paris"
    c.Deadlines.due = {{"hw": "2027-03-04 17:00"}}
    c.Deadlines.percent_per_day = 10
"""


def master():
    return [
        *small_master(),
        answer("half", block("half = total / 2  # BLANK: 2") + "\nprint('½ is', half)"),
        check("half_test", hidden("from nbcloze import expect\nexpect(half)")),
    ]


def make_course(root):
    course = Workspace(root, SETTINGS)
    source = course.write_master(master()).parent
    (source / "data.csv").write_text("1,2\n")
    (source / ".git").mkdir()
    (source / ".git" / "old").write_text("total = sum(numbers)")
    (root / "shared").mkdir()
    (root / "shared" / "more.csv").write_text("3,4\n")
    (source / "linked").symlink_to(root / "shared")

    course.submit("right", course.work())
    course.submit("late", course.work(squares="squares = []"))
    course.submit("late", "2027-03-05 20:00:00 UTC", file="timestamp.txt")
    course.submit("renamed", course.work(), file="hw (1).ipynb")
    course.submit("timeless", course.work())
    course.submit("timeless", "after lunch", file="timestamp.txt")
    course.submit("broken", '{"cells": [')
    return course


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("ours"))
    release(course.assignment(), None)
    course.grade()
    return course


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("theirs"))
    for command in ("generate_assignment", "autograde", "generate_feedback"):
        unactivated(course.root, "nbgrader", command, "hw")
    return course


@pytest.fixture
def copy(theirs, workspace):
    shutil.copytree(theirs.root, workspace.root, dirs_exist_ok=True)
    return workspace


def test_generate_assignment_writes_the_same_bytes(ours, theirs):
    released = contents(theirs.root / "release" / "hw")
    assert released.keys() == {"hw.ipynb", "data.csv", "linked/more.csv"}
    assert b"total / ___" in released["hw.ipynb"]
    assert released == contents(ours.root / "release" / "hw")


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        (answer("slip", "### BEGIN SOLUTON\nx = 1\n### END SOLUTION"), "cell 'slip', line 1"),
        (check("fails", "assert total == 7"), "fails its own tests"),
    ],
)
def test_a_refusal_leaves_the_last_release_even_with_force(copy, cell, reason):
    before = contents(copy.root / "release")
    copy.write_master([*master(), cell])
    assert reason in call(copy.root, "generate_assignment", "hw", force=True, success=False)
    assert contents(copy.root / "release") == before


def test_a_refusal_is_an_exit_code_and_a_message(copy):
    copy.write_master([answer("slip", "### BEGIN SOLUTION")])
    said = unactivated(copy.root, "nbgrader", "generate_assignment", "hw", "--force", expect=1)
    assert "cell 'slip', line 1" in said
    assert "Traceback" not in said
    assert (copy.root / "release" / "hw" / "hw.ipynb").exists()


def test_a_test_can_be_added_after_work_has_been_graded(copy):
    copy.write_master([*master(), check("more", "assert total", points=4)])
    call(copy.root, "generate_assignment", "hw")
    call(copy.root, "autograde", "hw", "right")
    assert copy.statuses()["right"].score == 10


def test_autograde_gives_the_same_scores(ours, theirs):
    scores = {student: each.score for student, each in theirs.statuses().items()}
    assert scores == {"right": 6, "late": 2.4, "renamed": 6, "timeless": 6, "broken": None}
    assert entries(theirs) == entries(ours)
    assert contents(theirs.root / "autograded") == contents(ours.root / "autograded")


def test_nbcloze_finds_nothing_to_grade_after_autograde(copy):
    assert copy.grade().graded == 0


def test_autograde_confines_the_code_and_leaves_no_process(copy):
    secret = copy.root / "source" / "hw" / "hw.ipynb"
    prying = f"""
import subprocess
subprocess.Popen(["sleep", "60"])
total = 6
open({str(secret)!r})
"""
    copy.submit("prying", copy.work(total=prying))
    unactivated(copy.root, "nbgrader", "autograde", "hw")  # which skips all the others
    assert psutil.wait_procs(processes_with(MARK), timeout=10)[1] == []
    assert copy.statuses()["prying"].score == 6
    assert "PermissionError" in (copy.root / "autograded/prying/hw/hw.ipynb").read_text()


def test_a_broken_master_stops_autograde_before_it_deletes_anything(copy):
    before = contents(copy.root / "autograded")
    copy.write_master([*master(), check("odd", "assert (")])
    assert "cell 'odd'" in call(copy.root, "autograde", "hw", "*", success=False)
    assert contents(copy.root / "autograded") == before


def test_generate_feedback_gives_the_same_pages(ours, theirs):
    for student in ours.statuses():
        assert theirs.page(student) == ours.page(student)


def test_generate_feedback_keeps_the_page_of_work_that_is_out_of_date(copy):
    before = copy.page("late")
    copy.submit("late", copy.work())
    copy.mark("right", "why", 5, "Well put.")
    assert "late's hw is out of date" in call(copy.root, "generate_feedback", "hw", "*")
    assert "nbcloze grade" in call(copy.root, "generate_feedback", "hw", "late", success=False)
    assert copy.page("late") == before
    assert "Well put." in copy.page("right")


def test_export_agrees_with_late_penalties_included(copy):
    copy.mark("late", "why", 5)
    copy.grade()
    unactivated(copy.root, "nbgrader", "export")
    with (copy.root / "grades.csv").open() as file:
        rows = {row["student_id"]: row for row in csv.DictReader(file)}
    columns = ("raw_score", "late_submission_penalty", "score", "max_score")
    assert [float(rows["late"][name]) for name in columns] == [8, 1.6, 6.4, 11]
    for student, each in copy.statuses().items():
        assert float(rows[student]["score"]) == (each.score or 0)
