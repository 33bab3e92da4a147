"""Taking a roster in: its students join the course, and an LMS's own sheet is kept for export."""

from collections.abc import Collection

from sqlalchemy.orm import Session

from nbcloze.errors import NbclozeError
from nbcloze.gradebook.lms_records import read_rosters, write_rosters
from nbcloze.lms.people import Lms
from nbcloze.lms.rosters import Roster, parse_roster

WHOLE_COURSE = None  # in place of an assignment


def check_worksheet(roster: Roster, participants: Collection[str], assignment: str) -> None:
    """Moodle numbers people afresh in each assignment, which gives away the wrong worksheet."""
    listed = {person.participant for person in roster.people.values()}
    if roster.lms is Lms.MOODLE and participants and listed.isdisjoint(participants):
        raise NbclozeError(
            f"The worksheet lists nobody who is in the download of {assignment}, so it is another "
            "assignment's. Download the grading worksheet from the same page as the submissions."
        )


def remember_roster(session: Session, assignment: str, roster: Roster) -> None:
    """An LMS's gradebook serves every assignment. A Moodle worksheet serves one."""
    scopes = {Lms.PLAIN: (), Lms.MOODLE: (assignment,)}
    text = roster.sheet.text()
    for scope in scopes.get(roster.lms, (assignment, WHOLE_COURSE)):
        if read_rosters(session, scope).get(roster.lms) != text:
            write_rosters(session, scope, {roster.lms: text})


def recall_roster(session: Session, assignment: str | None, lms: Lms) -> Roster | None:
    text = read_rosters(session, assignment).get(lms)
    return parse_roster(text) if text else None
