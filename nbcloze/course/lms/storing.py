"""Putting attempts in their places: the latest in `submitted/`, the others in `attempts/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from nbcloze.course.lms.attempts import Attempt, content_of
from nbcloze.course.lms.receipts import Receipt, read_receipts, write_receipts
from nbcloze.files import digest, replacing, write_whole
from nbcloze.gradebook.students import drop_submission
from nbcloze.observer import Observer
from nbcloze.records.assignment import Assignment
from nbcloze.records.hand_in import TIMESTAMP

Handed = tuple[Attempt, Receipt]


class Change(StrEnum):
    NEW = "new"
    REPLACED = "handed in again"
    UNCHANGED = "unchanged"
    OLDER = "older than what is there"


@dataclass(frozen=True)
class _Plan:
    change: Change
    before: Receipt
    after: Receipt
    place: Attempt | None
    keep: Sequence[Handed]


def store(
    assignment: Assignment, handed: Mapping[str, Sequence[Handed]], observer: Observer
) -> dict[str, Change]:
    """Each student's attempts come with the latest last."""
    book, name = assignment.course.gradebook, assignment.name
    with book.transaction() as session:
        before = read_receipts(session, name)
    plans = {s: _plan(assignment, s, own, before.get(s, Receipt())) for s, own in handed.items()}
    # Written ahead: if this run is killed, the next one knows how new the work was.
    placing = {student: plan for student, plan in plans.items() if plan.place}
    ahead = {s: replace(p.after, pending=True, seen=p.before.seen) for s, p in placing.items()}
    with book.transaction() as session:
        write_receipts(session, name, ahead)
    for student, plan in observer.track(plans.items(), len(plans), "Collecting"):
        _carry_out(assignment, student, plan)
    after = {s: plan.after for s, plan in plans.items() if plan.place or plan.after != plan.before}
    with book.transaction() as session:
        write_receipts(session, name, after)
    return {student: plan.change for student, plan in plans.items()}


def take_back(assignment: Assignment, handed: Mapping[str, Sequence[Handed]]) -> list[str]:
    """Work that was matched by name, and that a worksheet now shows to be a namesake's."""
    book, notes = assignment.course.gradebook, []
    owners = {own[-1][1].participant: student for student, own in handed.items()}
    with book.transaction() as session:
        receipts = read_receipts(session, assignment.name)
    for student, receipt in receipts.items():
        if not receipt.participant or owners.get(receipt.participant, student) == student:
            continue
        copy = book.back_up()
        for step in ("submitted", "autograded", "feedback"):
            if assignment.folder(step, student).exists():
                assignment.keep_attempt(step, student)
        with book.transaction() as session:
            write_receipts(session, assignment.name, {student: None})
            drop_submission(session, assignment.name, student)
        notes.append(
            f"The work collected as {student}'s is {owners[receipt.participant]}'s, and must be "
            f"graded again.{f' Its old marks are in {copy.name}.' if copy else ''}"
        )
    return notes


def _plan(assignment: Assignment, student: str, handed: Sequence[Handed], before: Receipt) -> _Plan:
    attempt, latest = handed[-1]
    change = _change(assignment, student, latest, before)
    is_repeat = before.content == latest.content and before.serial >= latest.serial
    if change is Change.OLDER:
        after = before
    elif change is Change.UNCHANGED and is_repeat:  # to which a worksheet can add the time
        after = replace(before, pending=False, timestamp=before.timestamp or latest.timestamp)
    else:
        after = latest
    after = after.answered_like(before).answered_like(latest)
    unseen = [each for each in handed if not before.has_seen(each[1])]
    seen = [*before.seen, *([receipt.content, receipt.timestamp] for _, receipt in unseen)]
    keep = [each for each in unseen if each[0] is not attempt or change is Change.OLDER]
    place = attempt if change in (Change.NEW, Change.REPLACED) else None
    return _Plan(change, before, replace(after, seen=seen), place, keep)


def _change(assignment: Assignment, student: str, latest: Receipt, before: Receipt) -> Change:
    course, folder = assignment.course, assignment.folder("submitted", student)
    if not folder.is_dir():
        is_awaited = before.pending and not latest.is_same(before.content, before.timestamp)
        is_older = is_awaited and before.outdates(latest, course.calendar)
        return Change.OLDER if is_older else Change.NEW
    files = course.files_in(folder)
    timestamp = files[TIMESTAMP].read_text("utf-8-sig", "replace") if TIMESTAMP in files else ""
    there = Receipt(content_of({n: digest(path) for n, path in files.items()}), timestamp.strip())
    if latest.is_same(there.content, there.timestamp):
        return Change.UNCHANGED
    if latest.is_same(before.content, before.timestamp):
        # Unless a run was cut short, staff have since repaired the files by hand.
        return Change.REPLACED if before.pending else Change.UNCHANGED
    is_older = any(each.outdates(latest, course.calendar) for each in (before, there))
    return Change.OLDER if is_older else Change.REPLACED


def _carry_out(assignment: Assignment, student: str, plan: _Plan) -> None:
    for attempt, receipt in plan.keep:
        when = "".join(filter(str.isdigit, receipt.timestamp))[:14] or receipt.serial or "undated"
        name = f"{when}-{receipt.content[:8]}-collected"
        with replacing(assignment.folder("attempts", student) / name) as new:
            attempt.write(new, receipt.timestamp)
    folder = assignment.folder("submitted", student)
    if plan.place:
        with replacing(folder) as new:
            plan.place.write(new, plan.after.timestamp)
            if folder.exists():
                assignment.keep_attempt("submitted", student)
    elif plan.after.timestamp and not (plan.before.timestamp or (folder / TIMESTAMP).exists()):
        write_whole(folder / TIMESTAMP, plan.after.timestamp)
