"""A group's submission is stored, graded and marked once, and counts for each member."""

import shutil
from datetime import timedelta

import pytest

from nbcloze.course.extend import extend
from nbcloze.course.resolve import resolve
from nbcloze.gradebook.groups import write_groups
from nbcloze.gradebook.students import Student, write_students
from nbcloze.records.standing import State, standings

LATE_POLICY = """
    c.Deadlines.timezone = "UTC"
    c.Deadlines.due = {"hw": "2027-03-04 17:00"}
    c.Deadlines.percent_per_day = 20
"""


def set_groups(workspace, **holders):
    with workspace.assignment().course.gradebook.transaction() as session:
        write_groups(session, "hw", holders)


def results(workspace):
    return {student: (each.state, each.score) for student, each in workspace.standings().items()}


@pytest.fixture
def team(small):
    """Abe shares Ann's work."""
    with small.assignment().course.gradebook.transaction() as session:
        write_students(session, [Student("ann", "Ann", "Demo"), Student("abe", "Abe", "Sample")])
    set_groups(small, abe="ann")
    small.hand_in("ann", small.work())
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
    team.hand_in("other", team.work())
    run = team.grade(student="abe")
    assert [each.student.id for each in run.standings] == ["abe", "ann"]
    assert results(team)["other"] == (State.OUT_OF_DATE, None)
    (abe,) = standings(team.assignment(), "abe")
    assert (abe.student.name, abe.score) == ("Abe Sample", 5)


def test_one_members_extension_covers_the_group_while_they_are_in_it(team):
    team.configure(LATE_POLICY)
    team.hand_in("ann", "2027-03-05 09:00", file="timestamp.txt")
    team.grade()
    assert "Late penalty" in team.page("abe")
    extend(team.assignment(), "abe", timedelta(days=1))
    assert results(team) == {"abe": (State.AWAITING, 5), "ann": (State.AWAITING, 5)}
    assert "Late penalty" not in team.page("ann") + team.page("abe")


def test_resolving_a_members_hold_ends_the_groups(team):
    team.hand_in("ann", "not a notebook")
    team.grade()
    assert results(team)["abe"] == (State.HELD, None)
    resolve(team.assignment(), student="abe")
    assert results(team) == {"abe": (State.AWAITING, 0), "ann": (State.AWAITING, 0)}


def test_a_members_own_work_counts_and_staff_are_told(team):
    team.hand_in("abe", team.work(total="total = 5"))
    team.grade()
    assert results(team) == {"abe": (State.AWAITING, 3), "ann": (State.AWAITING, 5)}
    assert "not that of ann's group" in team.standings()["abe"].attention[0]
    shutil.rmtree(team.root / "submitted/abe")
    team.grade()
    assert results(team)["abe"] == (State.AWAITING, 5)
    assert "total = 5" not in team.page("abe")
