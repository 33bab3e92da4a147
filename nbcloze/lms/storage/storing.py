"""Putting attempts in their places: the latest in `submitted/`, the others in `attempts/`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

from nbcloze.course.assignment import Assignment
from nbcloze.files import replacing, write_whole
from nbcloze.gradebook.lms_records import write_receipts
from nbcloze.lms.downloads.attempts import Attempt
from nbcloze.lms.downloads.combining import Combiner
from nbcloze.lms.downloads.files import Entry, file_entry
from nbcloze.lms.receipts import Receipt, read_receipts
from nbcloze.lms.storage.journal import Journal, Placed, Timed
from nbcloze.lms.storage.moving import set_aside
from nbcloze.progress import Progress
from nbcloze.submission.files import TIMESTAMP, content_digest

Handed = tuple[Attempt, Receipt]


class Change(StrEnum):
    """What collecting did to a student's submission."""

    NEW = "new"
    REPLACED = "handed in again"
    UNCHANGED = "unchanged"
    OLDER = "older than what is there"
    SHARED = "sharing a group's work"


@dataclass(frozen=True)
class _Plan:
    change: Change
    before: Receipt
    after: Receipt
    place: Attempt | None
    keep: Sequence[Handed]
    notes: Sequence[str] = ()


def store(
    assignment: Assignment,
    handed: Mapping[str, Sequence[Handed]],
    journal: Journal,
    progress: Progress,
) -> tuple[dict[str, Change], list[str]]:
    """Each student's attempts come with the latest last. Returns notes beside the changes."""
    name, planner = assignment.name, _Planner(assignment)
    # Written ahead: if this run is killed, the next one knows how new the work was.
    with journal.transaction() as session:
        before = read_receipts(session, name)
        plans = {s: planner.plan(s, own, before.get(s, Receipt())) for s, own in handed.items()}
        placing = {student: plan for student, plan in plans.items() if plan.place}
        ahead = {s: replace(p.after, pending=True, seen=p.before.seen) for s, p in placing.items()}
        write_receipts(session, name, ahead)
    for student, plan in progress.track(plans.items(), len(plans), "Collecting"):
        _carry_out(assignment, student, plan, journal)
    after = {s: plan.after for s, plan in plans.items() if plan.place or plan.after != plan.before}
    with journal.transaction() as session:
        write_receipts(session, name, after)
    notes = [f"{student}: {note}" for student, plan in plans.items() for note in plan.notes]
    return {student: plan.change for student, plan in plans.items()}, notes


def stored_work(assignment: Assignment, student: str) -> Receipt | None:
    """The content and time of what is in their folder now, whoever put it there."""
    if not assignment.folder("submitted", student).is_dir():
        return None
    files = _stored_files(assignment, student)
    content = content_digest({name: entry.digest() for name, entry in files.items()})
    return Receipt(content, files[TIMESTAMP].first_line() if TIMESTAMP in files else "")


def _stored_files(assignment: Assignment, student: str) -> dict[str, Entry]:
    paths = assignment.course.files_in(assignment.folder("submitted", student))
    return {name: file_entry(name, path) for name, path in paths.items()}


class _Planner:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment, self._calendar = assignment, assignment.course.calendar
        self._combiner, self._due = Combiner(assignment), assignment.due()

    def plan(self, student: str, handed: Sequence[Handed], before: Receipt) -> _Plan:
        attempt, latest = handed[-1]
        there = stored_work(self._assignment, student)
        change = self._change(latest, before, there)
        is_repeat = before.content == latest.content and before.serial >= latest.serial
        if change is Change.OLDER:
            after = before
        elif change is Change.UNCHANGED and is_repeat:  # to which a worksheet can add the time
            timestamp = before.timestamp or latest.timestamp
            after = replace(
                before, pending=False, timestamp=timestamp, group=latest.group or before.group
            )
        else:
            after = replace(latest, group=latest.group or before.group)
        unseen = [each for each in handed if not before.has_seen(each[1])]
        seen = [*before.seen, *([receipt.content, receipt.timestamp] for _, receipt in unseen)]
        after = replace(after.answered_like(before).answered_like(latest), seen=seen)
        keep = [each for each in unseen if each[0] is not attempt or change is Change.OLDER]
        place = attempt if change in (Change.NEW, Change.REPLACED) else None
        plan = _Plan(change, before, after, place, keep)
        if place and there:
            plan = self._staying_late(self._completed(plan, place, student), there)
        return plan

    def _change(self, latest: Receipt, before: Receipt, there: Receipt | None) -> Change:
        if not there:
            is_awaited = before.pending and not latest.is_same(before.content, before.timestamp)
            is_older = is_awaited and before.outdates(latest, self._calendar)
            return Change.OLDER if is_older else Change.NEW
        if latest.is_same(there.content, there.timestamp):
            return Change.UNCHANGED
        if latest.is_same(before.content, before.timestamp):
            # Unless a run was cut short, staff have since repaired the files by hand.
            return Change.REPLACED if before.pending else Change.UNCHANGED
        is_older = any(each.outdates(latest, self._calendar) for each in (before, there))
        return Change.OLDER if is_older else Change.REPLACED

    def _completed(self, plan: _Plan, attempt: Attempt, student: str) -> _Plan:
        whole = self._combiner.with_stored(attempt, _stored_files(self._assignment, student))
        if not (added := sorted(whole.files.keys() - attempt.files.keys())):
            return plan
        note = (
            f"the new attempt lacks {', '.join(added[:3])}, so the earlier one's is kept with it."
        )
        return replace(plan, place=whole, notes=[*plan.notes, note])

    def _staying_late(self, plan: _Plan, there: Receipt) -> _Plan:
        """Work with no time came no earlier than the work that it replaces."""
        if plan.after.timestamp:
            return plan
        if plan.before.late and not plan.after.serial:  # Canvas says it of each upload itself
            plan = replace(plan, after=replace(plan.after, late=True))
        if not there.timestamp or self._was_on_time(there.timestamp):
            return plan
        note = (
            f"the new attempt has no time, so it keeps the earlier one's, {there.timestamp}. "
            f"Correct {TIMESTAMP} in their folder if need be."
        )
        after = replace(plan.after, timestamp=there.timestamp)
        return replace(plan, after=after, notes=[*plan.notes, note])

    def _was_on_time(self, timestamp: str) -> bool:
        with suppress(ValueError, OverflowError):
            return self._due is not None and self._calendar.handed_in(timestamp) <= self._due
        return False


def _carry_out(assignment: Assignment, student: str, plan: _Plan, journal: Journal) -> None:
    for attempt, receipt in plan.keep:
        when = "".join(filter(str.isdigit, receipt.timestamp))[:14] or receipt.serial or "undated"
        name = f"{when}-{receipt.content[:8]}-collected"
        with replacing(assignment.folder("attempts", student) / name) as new:
            attempt.write(new, receipt.timestamp)
    folder, timestamp = assignment.folder("submitted", student), plan.after.timestamp
    if plan.place:
        with replacing(folder) as new:
            content = plan.place.write(new, timestamp)
            if folder.exists():
                set_aside(assignment, student, journal)
            journal.write(Placed(student, content, timestamp))
    elif timestamp and not (plan.before.timestamp or (folder / TIMESTAMP).exists()):
        journal.write(Timed(student, timestamp))
        write_whole(folder / TIMESTAMP, timestamp)
