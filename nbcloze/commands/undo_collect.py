"""`nbcloze collect --undo`: put back what the last `collect` of an assignment changed."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field

from nbcloze.course.assignment import Assignment
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.snapshots import Snapshot, read_snapshot, write_snapshot
from nbcloze.lms.receipts import Receipt
from nbcloze.lms.storage.journal import Journal, Placed, Recorded, SetAside, Timed, Transferred
from nbcloze.lms.storage.moving import (
    attempts_of,
    can_receive,
    remove_students,
    transfer,
    withdraw_page,
    withdraw_result,
)
from nbcloze.lms.storage.storing import stored_work
from nbcloze.progress import SILENT, Progress
from nbcloze.submission.files import TIMESTAMP


@dataclass
class Undone:
    """The students whose submissions an undo took out (to `attempts/`) or put back."""

    taken_out: set[str] = field(default_factory=set)
    restored: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)  # from the gradebook
    doubts: list[str] = field(default_factory=list)


def undo_collect(assignment: Assignment, progress: Progress = SILENT) -> Undone:
    """If it is cut short, it can be run again."""
    course, undone = assignment.course, Undone()
    with course.locked(progress.say):
        journal = Journal(assignment)
        if not (steps := journal.read()[::-1]):
            raise NbclozeError(f"No `nbcloze collect {assignment.name}` is left to undo.")
        records = [step for step in steps if isinstance(step, Recorded)]
        _restore_records(assignment, records)
        for step in steps:
            match step:
                case Placed():
                    _take_out(assignment, step, undone)
                case SetAside():
                    _bring_back(assignment, step, undone)
                case Timed():
                    _take_time_off(assignment, step, undone)
                case Transferred():
                    _give_back(assignment, step, undone)
        for student in sorted(undone.taken_out):
            if not withdraw_result(assignment, student):
                undone.doubts.append(f"{student}: staff have marked this work, so the marks stay")
        for member in {member for each in records for member in each.new.holders}:
            if course.has_submitted(assignment.name, member):
                withdraw_page(assignment, member)
            else:
                withdraw_result(assignment, member)  # a copy of the group's
        undone.removed = _remove_newcomers(assignment, records)
        journal.delete()
    return undone


def _take_out(assignment: Assignment, step: Placed, undone: Undone) -> None:
    stored = stored_work(assignment, step.student)
    if stored == Receipt(step.content, step.timestamp):
        assignment.keep_attempt("submitted", step.student)
    elif stored:
        undone.doubts.append(f"{step.student}: their folder has changed since, and was left alone")
        return
    undone.taken_out.add(step.student)


def _bring_back(assignment: Assignment, step: SetAside, undone: Undone) -> None:
    folder = assignment.folder("submitted", step.student)
    kept = [name for name in attempts_of(assignment, step.student) if name not in step.earlier]
    if kept and not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(assignment.folder("attempts", step.student) / kept[0], folder)
        undone.taken_out.discard(step.student)
        undone.restored.add(step.student)


def _take_time_off(assignment: Assignment, step: Timed, undone: Undone) -> None:
    stored = stored_work(assignment, step.student)
    if stored and stored.timestamp == step.timestamp:
        (assignment.folder("submitted", step.student) / TIMESTAMP).unlink()
        undone.restored.add(step.student)


def _give_back(assignment: Assignment, step: Transferred, undone: Undone) -> None:
    if stored_work(assignment, step.to) and can_receive(assignment, step.student):
        transfer(assignment, step.to, step.student)
        undone.taken_out.discard(step.student)
        undone.restored.discard(step.to)
        undone.restored.add(step.student)
    else:
        undone.doubts.append(f"{step.student}'s work could not be taken back from {step.to}")


def _restore_records(assignment: Assignment, records: Sequence[Recorded]) -> None:
    """The latest come first. What has been written again since then is left as it is."""
    newcomers = _newcomers(records)
    with assignment.course.gradebook.transaction() as session:
        now, restored = read_snapshot(session, assignment.name), Snapshot()
        for change in records:
            for kind, written in vars(change.new).items():
                old, present = getattr(change.old, kind), getattr(now, kind)
                for key, value in written.items():
                    if present.get(key) == value:
                        present[key] = getattr(restored, kind)[key] = old[key]
        # A new student may be in use elsewhere by now, so they are dealt with last.
        for student in newcomers:
            restored.students.pop(student, None)
            restored.identities.pop(student, None)
        write_snapshot(session, assignment.name, restored)


def _remove_newcomers(assignment: Assignment, records: Sequence[Recorded]) -> set[str]:
    with assignment.course.gradebook.transaction() as session:
        return remove_students(assignment, _newcomers(records), session)


def _newcomers(records: Sequence[Recorded]) -> set[str]:
    return {key for each in records for key, old in each.old.students.items() if old is None}
