from datetime import datetime, timedelta

import pytest
from traitlets.config import Config

from nbcloze.course.extend import extend
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.book import write_facts
from nbcloze.records.deadlines import Calendar

POLICY = """
    c.Deadlines.timezone = "Europe/Paris"
    c.Deadlines.due = {"hw": "2027-03-27 23:59"}
    c.Deadlines.percent_per_day = 10
"""


def calendar(**rules):
    return Calendar(Config(Deadlines={"timezone": "Europe/Paris", **rules}))


@pytest.mark.parametrize(
    ("typed", "utc"),
    [
        ("2027-03-04 17:00", "2027-03-04 16:00"),
        ("2027-07-04T17:00", "2027-07-04 15:00"),
        (" 2027-03-04 ", "2027-03-04 22:59"),
        ("2027-03-04 17:00-05:00", "2027-03-04 22:00"),
    ],
)
def test_deadlines_are_in_the_courses_zone(typed, utc):
    assert calendar().deadline(typed) == datetime.fromisoformat(utc)


@pytest.mark.parametrize(
    ("timestamp", "utc"),
    [
        ("2027-03-04 17:00:00.000000 UTC", "2027-03-04 17:00"),
        ("2027-03-04 17:00:00 -0500", "2027-03-04 22:00"),
        ("2027-03-04 17:00:00 EST", "2027-03-04 22:00"),
        ("2027-07-04 17:00:00.000000 CEST", "2027-07-04 15:00"),
        ("2027-03-04T17:00:00+01:00", "2027-03-04 16:00"),
        ("2027-03-04 17:00", "2027-03-04 16:00"),
        ("2027-03-04 5:00 PM", "2027-03-04 16:00"),
    ],
)
def test_a_timestamp_keeps_its_own_zone_or_takes_the_courses(timestamp, utc):
    assert calendar().handed_in(timestamp) == datetime.fromisoformat(utc)


@pytest.mark.parametrize("timestamp", ["03/04/2027 17:00", "soon", "", "2027-03-04 17:00 XYZT"])
def test_a_doubtful_timestamp_is_not_guessed(timestamp):
    with pytest.raises(ValueError):
        calendar().handed_in(timestamp)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"due": {"hw": "03/04/2027"}}, "like 2027-03-04"),
        ({"due": {"hw": "2027-03-04"}, "timezone": ""}, "Set c.Deadlines.timezone"),
        ({"timezone": "Paris"}, "not a time zone"),
        ({"percent_a_day": 10}, "no setting 'percent_a_day'"),
        ({"percent_per_day": 200}, "percent_per_day"),
    ],
)
def test_bad_settings_name_their_cause(rules, cause):
    with pytest.raises(NbclozeError, match=cause):
        calendar(**rules)


@pytest.mark.parametrize(
    ("late", "cost"),
    [
        (timedelta(minutes=-1), 0),
        (timedelta(minutes=15, seconds=59), 0),
        (timedelta(minutes=16), 2),
        (timedelta(days=1, minutes=15), 2),
        (timedelta(days=1, minutes=16), 4),
        (timedelta(days=6), 5),
        (timedelta(days=7, minutes=16), 20),
    ],
)
def test_grace_days_cap_and_cutoff(late, cost):
    rules = calendar(grace_minutes=15, percent_per_day=10, max_percent=25, cutoff_days=7)
    due = rules.deadline("2027-03-04")
    assert rules.penalty("student", {"hw": 20}, due + late, due).total == cost


def late_student(workspace, timestamp="2027-03-29 12:00"):
    workspace.hand_in("late", workspace.work())
    workspace.hand_in("late", timestamp, file="timestamp.txt")
    workspace.grade()
    return workspace.standings()["late"]


def stored_penalty(workspace):
    with workspace.gradebook() as book:
        return book.find_submission("hw", "late").late_submission_penalty


def test_the_penalty_follows_the_total_and_the_student_is_told_why(small):
    small.configure(POLICY)
    assert late_student(small).score == 4
    small.mark("late", "why", 5)
    assert small.standings()["late"].score == 8
    small.grade()
    assert stored_penalty(small) == 2
    assert "Late penalty: 2 points" in small.page("late")
    assert "Handed in 2027-03-29 12:00 CEST; due 2027-03-27 23:59 CET" in small.page("late")


def test_an_extension_applies_after_grading_and_can_be_taken_back(small):
    small.configure(POLICY)
    late_student(small)
    # The clocks go forward in between.
    assert "2027-03-29 23:59 CEST" in small.run("nbcloze", "extend", "hw", "late", "--days", 2)
    assert (small.standings()["late"].score, stored_penalty(small)) == (5, 0)
    assert "Late penalty" not in small.page("late")
    extend(small.assignment(), "late", timedelta(0))
    assert (small.standings()["late"].score, stored_penalty(small)) == (4, 1)


def test_an_extension_applies_before_anything_is_handed_in(small):
    small.configure(POLICY)
    extend(small.assignment(), "late", "2027-03-28 18:00")
    assert late_student(small).score == 4.5


def test_an_extension_needs_a_deadline_to_extend(small):
    with pytest.raises(NbclozeError, match="has no deadline"):
        extend(small.assignment(), "late", timedelta(1))


def test_lateness_of_unknown_length_is_told_and_not_guessed(small):
    small.configure(POLICY)
    with small.assignment().course.gradebook.transaction() as session:
        write_facts(session, "receipt", "hw", {"late": {"late": True}})
    standing = late_student(small, timestamp="")
    assert standing.score == 5
    assert "the LMS says late" in standing.attention[0]
    assert "timestamp.txt is not a time" in late_student(small, "last night").attention[0]
