"""`nbcloze collect`: an LMS download into `submitted/`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from nbcloze.course.lms.attempts import Attempt, Left, Sorted, sort_download
from nbcloze.course.lms.download import open_download
from nbcloze.course.lms.enrolment import check_worksheet, remember_roster
from nbcloze.course.lms.identities import Matches, Register
from nbcloze.course.lms.people import Lms, Person
from nbcloze.course.lms.receipts import Receipt
from nbcloze.course.lms.rosters import Roster, read_roster
from nbcloze.course.lms.storing import Change, Handed, store, take_back
from nbcloze.course.lms.times import read_time
from nbcloze.errors import NbclozeError, UnreadableError
from nbcloze.observer import SILENT, Observer
from nbcloze.records.assignment import Assignment
from nbcloze.records.hand_in import TIMESTAMP


@dataclass
class Collection:
    lms: Lms
    files: int  # in the download. All that are not in `left` were collected.
    left: list[Left]
    changes: dict[str, Change] = field(default_factory=dict)  # by student
    absent: list[str] = field(default_factory=list)  # of those on the roster
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # about rows of the roster

    @property
    def needs_attention(self) -> bool:
        return bool(self.doubts) or not all(each.harmless for each in self.left)


def collect(
    assignment: Assignment,
    download: Path,
    roster_file: Path | None = None,
    observer: Observer = SILENT,
) -> Collection:
    course = assignment.course
    if course.root.resolve().is_relative_to(download.resolve()):
        raise NbclozeError(f"{download} holds the course itself. Name the download instead.")
    roster = read_roster(roster_file) if roster_file else None
    with course.locked(observer.say), open_download(download) as entries:
        register = Register(assignment)
        listed = register.match(roster.people.values() if roster else ())
        found = sort_download(entries, assignment, register.aliases)
        if not found.attempts:
            example = "".join(f" {each.path}: {each.reason}." for each in found.left[:3])
            raise NbclozeError(f"No student's work was found in {download}.{example}")
        if roster and found.lms is Lms.MOODLE:
            check_worksheet(roster, {each.participant for each in found.attempts}, assignment.name)
        senders = register.match(found.attempts, listed.doubts)
        result = Collection(found.lms, len(entries), list(found.left))
        result.doubts += listed.doubts.values()
        result.notes += _identity_notes(listed, senders)
        if roster and found.lms is Lms.MOODLE:
            result.notes += _take_times(roster, found)
        handed = _read_work(assignment, found, senders, result)
        # Who is who is stored first, so that a run that is killed gives the same ids again.
        with course.gradebook.transaction() as session:
            register.save(session)
            if roster:
                remember_roster(session, assignment.name, roster)
        result.notes += take_back(assignment, handed)
        result.changes = store(assignment, handed, observer)
        result.absent = sorted(
            set(listed.students.values()) - set(course.submitters(assignment.name))
        )
    return result


def _identity_notes(listed: Matches, senders: Matches) -> Iterator[str]:
    for person in senders.new if listed.students else ():
        yield f"{person} is not on the roster, and was collected as {senders.students[person]}."
    yield from (*listed.notes, *senders.notes)


def _take_times(worksheet: Roster, found: Sorted) -> Iterator[str]:
    """Moodle's download has no times, but its worksheet has."""
    texts = {p.participant: worksheet.cell(row, "time") for row, p in worksheet.people.items()}
    for sender, attempts in found.attempts.items():
        text = texts.get(sender.participant, "")
        attempts[-1].time = read_time(text)
        if text.strip("-") and not attempts[-1].time:
            yield (
                f"{sender}: the worksheet's time {text!r} is not clear, so it sets no penalty. "
                "Write it like 2027-03-04 17:00, or give the file as Moodle made it."
            )


def _read_work(
    assignment: Assignment, found: Sorted, senders: Matches, result: Collection
) -> dict[str, list[Handed]]:
    """By student. Every file is read once here, so that damage shows before anything changes."""
    handed = {}
    for sender, attempts in found.attempts.items():
        reason = senders.doubts.get(sender)
        try:
            if not reason:
                receipts = [_receipt(assignment, found.lms, sender, each) for each in attempts]
                handed[senders.students[sender]] = list(zip(attempts, receipts, strict=True))
        except UnreadableError as error:
            reason = f"{error}, so nothing of this student's was taken. Download it again"
        if reason:
            result.left += [Left(e.path, reason) for each in attempts for e in each.files.values()]
    return handed


def _receipt(assignment: Assignment, lms: Lms, sender: Person, attempt: Attempt) -> Receipt:
    content = attempt.content()
    own = attempt.files.get(TIMESTAMP)  # only a plain download, which staff made, can have one
    return Receipt(
        content=content,
        timestamp=own.start() if own else _timestamp(assignment, attempt.time),
        serial=attempt.serial,
        modified=list(max(entry.modified for entry in attempt.files.values())),
        late=any(label.late for label in attempt.labels),
        participant=sender.participant,
        lms=lms,
        address=attempt.answered.address,
        upload=attempt.answered.file if attempt.answered.address else "",
    )


def _timestamp(assignment: Assignment, time: datetime | None) -> str:
    if not time:
        return ""
    # With a space before it, nbgrader would read the offset as a number of seconds.
    return time.replace(tzinfo=time.tzinfo or assignment.course.calendar.zone).isoformat(" ")
