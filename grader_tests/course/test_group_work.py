"""A group's submission is stored, graded and marked once, and counts for each member."""

import csv
import shutil
from datetime import timedelta

import pytest
from nbgrader.plugins import CsvExportPlugin

from nbcloze.commands.excuse import excuse
from nbcloze.commands.extend import extend
from nbcloze.commands.resolve import resolve
from nbcloze.course.status import State, statuses
from nbcloze.gradebook.groups import write_groups
from nbcloze.gradebook.students import Student, write_students

LATE_POLICY = """
    c.Deadlines.timezone = "UTC"
    c.Deadlines.due = {"hw": "2027-03-04 17:00"}
    c.Deadlines.percent_per_day = 20
"""


def set_groups(workspace, **holders):
    with workspace.assignment().course.gradebook.transaction() as session:
        write_groups(session, "hw", holders)


def results(workspace):
    return {student: (each.state, each.score) for student, each in workspace.statuses().items()}


@pytest.fixture
def team(small):
    """Abe shares Ann's work."""
    with small.assignment().course.gradebook.transaction() as session:
        write_students(session, [Student("ann", "Ann", "Demo"), Student("abe", "Abe", "Sample")])
    set_groups(small, abe="ann")
    small.submit("ann", small.work())
    return small


def test_each_member_gets_the_score_the_marks_and_a_page_of_their_own(team):
    assert team.grade().graded == 1
    team.mark("ann", "why", 4, "Well argued.")
    team.grade()
    assert results(team) == {"abe": (State.GRADED, 9), "ann": (State.GRADED, 9)}
    page = team.page("abe")
    assert "Abe Sample" in page and "Well argued." in page and "Ann Demo" not in page
    assert [path.name for path in (team.root / "autograded").iterdir()] == ["ann"]


def test_naming_a_member_grades_the_group_and_no_one_else(team):
    team.submit("other", team.work())
    run = team.grade(student="abe")
    assert [each.student.id for each in run.statuses] == ["abe", "ann"]
    assert results(team)["other"] == (State.OUT_OF_DATE, None)
    (abe,) = statuses(team.assignment(), "abe")
    assert (abe.student.name, abe.score) == ("Abe Sample", 5)


def test_one_members_extension_covers_the_group_while_they_are_in_it(team):
    team.configure(LATE_POLICY)
    team.submit("ann", "2027-03-05 09:00", file="timestamp.txt")
    team.grade()
    assert "Late penalty" in team.page("abe")
    extend(team.assignment(), "abe", timedelta(days=1))
    assert results(team) == {"abe": (State.AWAITING, 5), "ann": (State.AWAITING, 5)}
    assert "Late penalty" not in team.page("ann") + team.page("abe")
    set_groups(team)
    assert results(team)["ann"] == (State.AWAITING, 4)


def test_resolving_a_members_hold_ends_the_groups(team):
    team.submit("ann", "not a notebook")
    team.grade()
    assert results(team)["abe"] == (State.HELD, None)
    resolve(team.assignment(), student="abe")
    assert results(team) == {"abe": (State.AWAITING, 0), "ann": (State.AWAITING, 0)}


def test_a_members_own_work_counts_and_staff_are_told(team):
    team.submit("abe", team.work(total="total = 5"))
    team.grade()
    assert results(team) == {"abe": (State.AWAITING, 3), "ann": (State.AWAITING, 5)}
    assert "not that of ann's group" in team.statuses()["abe"].attention[0]
    shutil.rmtree(team.root / "submitted/abe")
    team.grade()
    assert results(team)["abe"] == (State.AWAITING, 5)
    assert "total = 5" not in team.page("abe")


def nbgraders_export(workspace):
    to = workspace.root / "grades.csv"
    with workspace.gradebook() as book:
        CsvExportPlugin(to=str(to)).export(book)
    return {
        row["student_id"]: float(row["score"]) for row in csv.DictReader(to.read_text().split("\n"))
    }


def test_nbgraders_export_follows_the_group_and_forgets_a_former_member(team):
    team.configure(LATE_POLICY)
    team.submit("ann", "2027-03-05 09:00", file="timestamp.txt")
    team.grade()
    team.mark("ann", "why", 5)
    team.grade()
    assert nbgraders_export(team) == {"abe": 8, "ann": 8}
    set_groups(team)
    assert results(team)["abe"] == (State.ABSENT, None)
    team.grade()
    assert nbgraders_export(team) == {"abe": 0, "ann": 8}
    assert not (team.root / "feedback/abe/hw").exists()


def test_marks_on_a_members_own_work_wait_while_the_groups_counts(team):
    own = team.work(total="total = 5", why="Mine alone.")
    team.submit("abe", own)
    team.grade()
    team.mark("abe", "why", 1, "Thin.")
    shutil.rmtree(team.root / "submitted/abe")
    team.grade()
    assert nbgraders_export(team) == {"abe": 5, "ann": 5}
    assert not (team.root / "autograded/abe/hw").exists()

    team.submit("abe", own)
    team.grade()
    assert results(team)["abe"] == (State.GRADED, 4)
    assert "Thin." in team.page("abe")


def test_excusing_the_holder_leaves_the_work_graded_for_the_rest_of_the_group(team):
    excuse(team.assignment(), "ann")
    assert team.grade().graded == 1
    team.mark("ann", "why", 4)
    scores = {student: (each.state, each.final_score) for student, each in team.statuses().items()}
    assert scores == {"abe": (State.GRADED, 9), "ann": (State.EXCUSED, None)}
