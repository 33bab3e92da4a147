"""All that `collect` can write in the gradebook, read and put back as one value."""

from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from nbcloze.gradebook import lms_records
from nbcloze.gradebook.groups import read_groups
from nbcloze.gradebook.lms_records import Identity, ReceiptRow
from nbcloze.gradebook.students import Student, read_students, write_students
from nbcloze.gradebook.tables import GROUP_MEMBER, write_values


@dataclass(frozen=True)
class Snapshot:
    """Some or all of the records of collecting one assignment, where None stands for no record."""

    students: dict[str, Student | None] = field(default_factory=dict)
    identities: dict[str, Identity | None] = field(default_factory=dict)
    participants: dict[str, str | None] = field(default_factory=dict)
    receipts: dict[str, ReceiptRow | None] = field(default_factory=dict)
    holders: dict[str, str | None] = field(default_factory=dict)
    teams: dict[str, str | None] = field(default_factory=dict)
    rosters: dict[str, str | None] = field(default_factory=dict)  # by LMS
    course_rosters: dict[str, str | None] = field(default_factory=dict)  # by LMS

    def where_unlike(self, other: "Snapshot") -> "Snapshot":
        """This one's side of each difference between the two."""
        part = Snapshot()
        for kind, mine in vars(self).items():
            theirs = getattr(other, kind)
            differing = (key for key in mine | theirs if mine.get(key) != theirs.get(key))
            getattr(part, kind).update({key: mine.get(key) for key in differing})
        return part


def read_snapshot(session: Session, assignment: str) -> Snapshot:
    return Snapshot(
        students={**read_students(session)},
        identities={**lms_records.read_identities(session)},
        participants={**lms_records.read_participants(session, assignment)},
        receipts={**lms_records.read_receipt_rows(session, assignment)},
        holders={**read_groups(session, assignment)},
        teams={**lms_records.read_teams(session, assignment)},
        rosters={**lms_records.read_rosters(session, assignment)},
        course_rosters={**lms_records.read_rosters(session, None)},
    )


def write_snapshot(session: Session, assignment: str, snapshot: Snapshot) -> None:
    """Set the records that it names. It removes no student: see `remove_unused`."""
    write_students(session, filter(None, snapshot.students.values()))
    lms_records.write_identities(session, snapshot.identities)
    lms_records.write_participants(session, assignment, snapshot.participants)
    lms_records.write_receipts(session, assignment, snapshot.receipts)
    write_values(session, GROUP_MEMBER, snapshot.holders, assignment=assignment)
    lms_records.write_teams(session, assignment, snapshot.teams)
    lms_records.write_rosters(session, assignment, snapshot.rosters)
    lms_records.write_rosters(session, None, snapshot.course_rosters)
