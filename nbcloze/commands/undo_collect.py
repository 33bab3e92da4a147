"""`nbcloze collect --undo`: put back what the last `collect` of an assignment changed."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from nbcloze.course.assignment import Assignment
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.database import write_facts
from nbcloze.gradebook.students import Student, write_students
from nbcloze.lms.enrolment import WHOLE_COURSE
from nbcloze.lms.receipts import Receipt
from nbcloze.lms.storage.journal import (
    STUDENT,
    Journal,
    Placed,
    Recorded,
    SetAside,
    Timed,
    Transferred,
    read_records,
)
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
    """Whose submissions changed. The work that was taken out is in `attempts/`."""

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
        records = [stage for stage in steps if isinstance(stage, Recorded)]
        _restore_records(assignment, records)
        for stage in steps:
            match stage:
                case Placed():
                    _take_out(assignment, stage, undone)
                case SetAside():
                    _bring_back(assignment, stage, undone)
                case Timed():
                    _take_time_off(assignment, stage, undone)
                case Transferred():
                    _give_back(assignment, stage, undone)
        for student in sorted(undone.taken_out):
            if not withdraw_result(assignment, student):
                undone.doubts.append(f"{student}: staff have marked this work, so the marks stay")
        for member in {each.key for each in records if each.kind == "group"}:
            if course.has_submitted(assignment.name, member):
                withdraw_page(assignment, member)
            else:
                withdraw_result(assignment, member)  # a copy of the group's
        undone.removed = _remove_newcomers(assignment, records)
        journal.delete()
    return undone


def _take_out(assignment: Assignment, stage: Placed, undone: Undone) -> None:
    stored = stored_work(assignment, stage.student)
    if stored == Receipt(stage.content, stage.timestamp):
        assignment.keep_attempt("submitted", stage.student)
    elif stored:
        undone.doubts.append(f"{stage.student}: their folder has changed since, and was left alone")
        return
    undone.taken_out.add(stage.student)


def _bring_back(assignment: Assignment, stage: SetAside, undone: Undone) -> None:
    folder = assignment.folder("submitted", stage.student)
    kept = [name for name in attempts_of(assignment, stage.student) if name not in stage.earlier]
    if kept and not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(assignment.folder("attempts", stage.student) / kept[0], folder)
        undone.taken_out.discard(stage.student)
        undone.restored.add(stage.student)


def _take_time_off(assignment: Assignment, stage: Timed, undone: Undone) -> None:
    stored = stored_work(assignment, stage.student)
    if stored and stored.timestamp == stage.timestamp:
        (assignment.folder("submitted", stage.student) / TIMESTAMP).unlink()
        undone.restored.add(stage.student)


def _give_back(assignment: Assignment, stage: Transferred, undone: Undone) -> None:
    if stored_work(assignment, stage.to) and can_receive(assignment, stage.student):
        transfer(assignment, stage.to, stage.student)
        undone.taken_out.discard(stage.student)
        undone.restored.discard(stage.to)
        undone.restored.add(stage.student)
    else:
        undone.doubts.append(f"{stage.student}'s work could not be taken back from {stage.to}")


def _restore_records(assignment: Assignment, records: Sequence[Recorded]) -> None:
    """The latest come first. What has been written again since then is left as it is."""
    newcomers = _newcomers(records)
    with assignment.course.gradebook.transaction() as session:
        now = dict(read_records(session, assignment.name))
        restored: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
        for each in records:
            key = each.kind, each.scope, each.key
            # A new student may be in use elsewhere by now, so they are dealt with last.
            is_newcomers = each.key in newcomers and each.kind in (STUDENT, "identity")
            if now.get(key) == each.new and not is_newcomers:
                now[key] = restored[each.kind, each.scope][each.key] = each.old
        students = restored.pop((STUDENT, WHOLE_COURSE), {})
        write_students(session, (Student(**details) for details in students.values()))
        for (kind, scope), values in restored.items():
            write_facts(session, kind, scope, values)


def _remove_newcomers(assignment: Assignment, records: Sequence[Recorded]) -> set[str]:
    with assignment.course.gradebook.transaction() as session:
        return remove_students(assignment, _newcomers(records), session)


def _newcomers(records: Sequence[Recorded]) -> set[str]:
    return {each.key for each in records if each.kind == STUDENT and each.old is None}
