"""Whose each attempt in a download is: a student's or a group's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from nbcloze.course.assignment import Assignment
from nbcloze.errors import UnreadableError
from nbcloze.lms.downloads import gradescope
from nbcloze.lms.downloads.attempts import Attempt
from nbcloze.lms.downloads.sorting import Left, Sorted
from nbcloze.lms.identities import Matches
from nbcloze.lms.people import Lms, Person
from nbcloze.lms.receipts import Receipt
from nbcloze.lms.rosters import Roster
from nbcloze.lms.storage.storing import Handed
from nbcloze.lms.times import read_time
from nbcloze.submission.files import TIMESTAMP


@dataclass
class Work:
    """A download's attempts with their receipts, the latest last."""

    by_student: dict[str, Sequence[Handed]] = field(default_factory=dict)
    by_group: dict[str, Sequence[Handed]] = field(default_factory=dict)
    left: list[Left] = field(default_factory=list)


def people_in(found: Sorted, groups: Mapping[Person, str]) -> list[Person]:
    """Everyone whom the download names. `groups` are the senders that are no people."""
    senders = [sender for sender in found.attempts if sender not in groups]
    return [person for sender in senders for person in (sender, *_partners(found, sender))]


def take_times(worksheet: Roster, found: Sorted, groups: Mapping[Person, str]) -> Iterator[str]:
    """Moodle's download has no times, but its worksheet has. Yields notes."""
    rows = worksheet.people.items()
    of_participant = {person.participant: worksheet.cell(row, "time") for row, person in rows}
    of_group = {name: of_participant[p.participant] for p, name in worksheet.groups.items()}
    for sender, attempts in found.attempts.items():
        if sender in groups:
            text = of_group.get(groups[sender], "")
        else:
            text = of_participant.get(sender.participant, "")
        attempts[-1].time = read_time(text)
        if text.strip("-") and not attempts[-1].time:
            yield (
                f"{sender}: the worksheet's time {text!r} is not clear, so it sets no penalty. "
                "Write it like 2027-03-04 17:00, or give the file as Moodle made it."
            )


def read_work(
    assignment: Assignment, found: Sorted, senders: Matches, groups: Mapping[Person, str]
) -> Work:
    """Every file is read once here, so that damage shows before anything changes."""
    work = Work()
    for sender, attempts in found.attempts.items():
        doubts = (senders.doubts.get(each) for each in (sender, *_partners(found, sender)))
        reason = next(filter(None, doubts), None)
        try:
            if not reason:
                # The number in a group's folder is the group's.
                participant = "" if sender in groups else sender.participant
                handed = [(a, _receipt(assignment, found.lms, participant, a)) for a in attempts]
                if sender in groups:
                    work.by_group[groups[sender]] = [
                        *work.by_group.get(groups[sender], ()),
                        *handed,
                    ]
                else:
                    work.by_student[senders.students[sender]] = handed
        except UnreadableError as error:
            reason = f"{error}, so nothing of this student's was taken. Download it again"
        if reason:
            paths = {entry.path for attempt in attempts for entry in attempt.files.values()}
            work.left += [Left(path, reason) for path in sorted(paths)]
    return work


def form_groups(
    work: Work,
    teams: dict[str, str],
    students: Mapping[Person, str],
    is_outdated: Callable[[str, Receipt], bool],
) -> None:
    """Of those who handed in together in Gradescope, unless they have later work already."""
    submitters = {}
    for student, handed in work.by_student.items():
        label = handed[-1][0].labels[0]
        was_in_one = gradescope.SUBMISSION.fullmatch(teams.get(student, ""))
        if label.submission and (label.partners or was_in_one):
            submitters[label.submission] = [student, *(students[each] for each in label.partners)]
    for student in [each for each, name in teams.items() if name in submitters]:
        if student not in submitters[teams[student]]:
            del teams[student]
    for name, members in submitters.items():
        latest = work.by_student[members[0]][-1][1]
        moving = [m for m in members if teams.get(m) == name or not is_outdated(m, latest)]
        if moving:
            work.by_group[name] = work.by_student.pop(members[0])
            teams.update(dict.fromkeys(moving, name))


def _partners(found: Sorted, sender: Person) -> Sequence[Person]:
    return found.attempts[sender][-1].labels[0].partners


def _receipt(assignment: Assignment, lms: Lms, participant: str, attempt: Attempt) -> Receipt:
    content, upload = attempt.content(), attempt.answered
    own = attempt.files.get(TIMESTAMP)  # only a folder that staff laid out can have one
    return Receipt(
        content=content,
        timestamp=own.first_line() if own else _timestamp(assignment, attempt.time),
        serial=attempt.serial,
        modified=list(max(entry.modified for entry in attempt.files.values())),
        late=any(label.late for label in attempt.labels),
        participant=participant,
        lms=lms,
        address=upload.address,
        upload=upload.file if upload.address else "",
    )


def _timestamp(assignment: Assignment, time: datetime | None) -> str:
    if not time:
        return ""
    # With a space before it, nbgrader would read the offset as a number of seconds.
    return time.replace(tzinfo=time.tzinfo or assignment.course.calendar.zone).isoformat(" ")
