from datetime import UTC, datetime, timedelta

import dateutil.tz
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbgrader.exchange.abc import Exchange
from traitlets.config import Config

from nbcloze.commands.extend import extend
from nbcloze.course.deadlines_and_penalties import Calendar
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.lms_records import ReceiptRow, write_receipts
from nbcloze.gradebook.tables import RESULT, delete_student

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
        ("2027-03-04 5:00 PM UTC", "2027-03-04 17:00"),
        ("2027-03-04 17:00:00.000000 America/Los_Angeles", "2027-03-05 01:00"),
        ("2027-07-04 17:00:00.000000 PDT", "2027-07-05 00:00"),
        ("2027-03-04 17:00:00.000000 -03", "2027-03-04 20:00"),
    ],
)
def test_a_timestamp_keeps_its_own_zone_or_takes_the_courses(timestamp, utc):
    assert calendar().handed_in(timestamp) == datetime.fromisoformat(utc)


ZONES = ["UTC", "America/Chicago", "Asia/Shanghai", "Asia/Kolkata", "Europe/Dublin", "Pacific/Guam"]
ZONES += ["Europe/Berlin", "America/Sao_Paulo", "Asia/Kathmandu", "Australia/Sydney"]


@given(st.sampled_from(ZONES), st.datetimes(datetime(2020, 1, 1), datetime(2030, 1, 1)))
def test_a_time_that_the_exchange_wrote_is_read_back(zone, utc):
    local = utc.replace(tzinfo=UTC).astimezone(dateutil.tz.gettz(zone))
    written = local.strftime(Exchange.timestamp_format.default_value)
    config = Config(Deadlines={"timezone": "Europe/Paris"}, Exchange={"timezone": zone})
    assert Calendar(config).handed_in(written) == utc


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
    workspace.submit("late", workspace.work())
    workspace.submit("late", timestamp, file="timestamp.txt")
    workspace.grade()
    return workspace.statuses()["late"]


def stored_penalty(workspace):
    with workspace.gradebook() as book:
        return book.find_submission("hw", "late").late_submission_penalty


def test_the_penalty_follows_the_total_and_the_student_is_told_why(small):
    small.configure(POLICY)
    assert late_student(small).score == 4
    small.mark("late", "why", 5)
    assert small.statuses()["late"].score == 8
    small.grade()
    assert stored_penalty(small) == 2
    assert "Late penalty: 2 points" in small.page("late")
    assert "Handed in 2027-03-29 12:00 CEST; due 2027-03-27 23:59 CET" in small.page("late")


def test_an_extension_applies_after_grading_and_can_be_taken_back(small):
    small.configure(POLICY)
    late_student(small)
    # The clocks go forward in between.
    assert "2027-03-29 23:59 CEST" in small.run("nbcloze", "extend", "hw", "late", "--days", 2)
    assert (small.statuses()["late"].score, stored_penalty(small)) == (5, 0)
    assert "Late penalty" not in small.page("late")
    extend(small.assignment(), "late", timedelta(0))
    assert (small.statuses()["late"].score, stored_penalty(small)) == (4, 1)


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
        write_receipts(session, "hw", {"late": ReceiptRow(late=True)})
    status = late_student(small, timestamp="")
    assert status.score == 5
    assert "the LMS says late" in status.attention[0]
    assert "timestamp.txt is not a time" in late_student(small, "last night").attention[0]


def test_a_zones_name_that_is_in_doubt_favours_the_student_and_staff_are_told(small):
    small.configure(POLICY)
    small.configure('c.Deadlines.due = {"hw": "2027-02-27 23:59"}')
    status = late_student(small, "2027-02-27 20:00:00.000000 PST")  # in Manila or Los Angeles
    assert status.score == 5
    assert "Set c.Exchange.timezone" in status.attention[0]
    status = late_student(small, "2027-01-04 20:00:00.000000 PST")
    assert (status.score, status.attention) == (5, [])


@pytest.mark.parametrize("in_formgrader", [None, datetime(2027, 3, 29, 9)])
def test_a_deadline_that_is_taken_out_leaves_the_one_from_formgrader(small, in_formgrader):
    late_student(small)
    with small.gradebook() as book:
        book.update_or_create_assignment("hw", duedate=in_formgrader)
    small.configure(POLICY)
    assert late_student(small).score == 4
    small.configure("c.Deadlines.due = {}")
    expected = 4.5 if in_formgrader else 5
    assert small.statuses()["late"].score == expected
    small.grade()
    assert stored_penalty(small) == 5 - expected
    with small.gradebook() as book:
        assert book.find_assignment("hw").duedate == in_formgrader


def test_an_extension_from_nbgrader_outlasts_a_time_with_no_deadline(small):
    late_student(small)
    with small.gradebook() as book:
        book.find_submission("hw", "late").extension = timedelta(days=3)
        book.db.commit()
    small.grade()
    small.configure(POLICY)
    assert small.statuses()["late"].score == 5
    extend(small.assignment(), "late", timedelta(0))
    assert small.statuses()["late"].score == 4


def test_a_penalty_from_before_moving_in_stands_until_an_extension_or_new_work(small):
    late_student(small)
    with small.assignment().course.gradebook.transaction() as session:
        delete_student(session, RESULT, "hw", "late")  # as nbgrader alone leaves it
    with small.gradebook() as book:
        book.update_or_create_assignment("hw", duedate="2027-03-27 12:00:00 UTC")
        book.find_submission_notebook("hw", "hw", "late").late_submission_penalty = 2
        book.db.commit()
    status = late_student(small)
    assert (status.score, stored_penalty(small)) == (3, 2)
    assert "kept from nbgrader's gradebook" in status.attention[0]
    extend(small.assignment(), "late", timedelta(3))
    assert small.statuses()["late"].score == 5
    extend(small.assignment(), "late", timedelta(0))
    assert small.statuses()["late"].score == 3
    assert late_student(small, "2027-03-30 12:00").score == 5
