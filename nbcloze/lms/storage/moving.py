"""Taking work from a student, or giving it to another. No file and no mark of staff's is lost."""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from sqlalchemy.orm import Session

from nbcloze.course.assignment import Assignment
from nbcloze.course.folder import Stage
from nbcloze.gradebook.lms_records import write_receipts
from nbcloze.gradebook.students import (
    drop_submission,
    give_submission,
    read_marked,
    remove_unused,
)
from nbcloze.lms.receipts import read_receipts
from nbcloze.lms.storage.journal import Journal, SetAside, Transferred


def set_aside(assignment: Assignment, student: str, journal: Journal) -> None:
    """Move their folder in `submitted/` to `attempts/`."""
    journal.write(SetAside(student, attempts_of(assignment, student)))
    assignment.keep_attempt("submitted", student)


def attempts_of(assignment: Assignment, student: str) -> list[str]:
    """The names of the folders that were set aside, the earliest first."""
    return sorted(path.name for path in assignment.folder("attempts", student).glob("*-submitted"))


def withdraw_page(assignment: Assignment, student: str) -> None:
    """It shows work that is no longer theirs."""
    if assignment.folder("feedback", student).exists():
        assignment.keep_attempt("feedback", student)
        _remove_if_empty(assignment, "feedback", student)


def withdraw_result(assignment: Assignment, student: str) -> bool:
    """Of a student whose work has gone. False if it stays, since staff have marked it."""
    withdraw_page(assignment, student)
    _remove_if_empty(assignment, "submitted", student)
    with assignment.course.gradebook.transaction() as session:
        if read_marked(session, assignment.name, student):
            return False
        drop_submission(session, assignment.name, student)
    if assignment.folder("autograded", student).exists():
        assignment.keep_attempt("autograded", student)
        _remove_if_empty(assignment, "autograded", student)
    return True


def can_receive(assignment: Assignment, student: str) -> bool:
    with assignment.course.gradebook.transaction() as session:
        is_marked = bool(read_marked(session, assignment.name, student))
    return not (is_marked or assignment.folder("submitted", student).exists())


def transfer(assignment: Assignment, student: str, to: str) -> None:
    """With its marks, to one who `can_receive` it."""
    withdraw_result(assignment, to)
    withdraw_page(assignment, student)
    with assignment.course.gradebook.transaction() as session:
        give_submission(session, assignment.name, student, to)
    for stage in ("autograded", "submitted"):
        if (folder := assignment.folder(stage, student)).exists():
            assignment.folder(stage, to).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, assignment.folder(stage, to))
            _remove_if_empty(assignment, stage, student)


def reassign(
    assignment: Assignment, owners: Mapping[str, Sequence[str]], journal: Journal
) -> list[str]:
    """`owners` says, for each student who has others' work, who may hold it. Returns notes."""
    if not owners:
        return []
    moves = dict(_plan_moves(assignment, owners))
    with journal.transaction() as session:
        receipts = read_receipts(session, assignment.name)
        moved = {to: receipts.get(student) for student, to in moves.items()}
        write_receipts(session, assignment.name, {**dict.fromkeys(owners), **moved})
    notes = []
    for student, to in moves.items():
        journal.write(Transferred(student, to))
        transfer(assignment, student, to)
        notes.append(f"The work collected as {student}'s is {to}'s, and moved with its marks.")
    for student in (each for each in owners if each not in moves):
        set_aside(assignment, student, journal)
        withdraw_result(assignment, student)
        notes.append(
            f"The work collected as {student}'s is {owners[student][0]}'s, who has other work or "
            f"marks. It is now in attempts/, and any marks for it stay with {student}."
        )
    return notes


def remove_students(
    assignment: Assignment, students: Collection[str], session: Session
) -> set[str]:
    """Those of whom nothing is left in any assignment. Returns who was removed."""
    course = assignment.course
    names = course.assignment_names()
    idle = [s for s in students if not any(course.has_submitted(name, s) for name in names)]
    return remove_unused(session, names, idle)


def _remove_if_empty(assignment: Assignment, stage: Stage, student: str) -> None:
    """The folder for all of a student's assignments, where the course's layout has one."""
    parent = assignment.folder(stage, student).parent
    if parent.name == student:
        with suppress(OSError):
            parent.rmdir()


def _plan_moves(
    assignment: Assignment, owners: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, str]]:
    """In an order in which each place is free when its turn comes."""
    free = {to for choices in owners.values() for to in choices if can_receive(assignment, to)}
    waiting = list(owners)
    while move := next(((s, to) for s in waiting for to in owners[s] if to in free), None):
        student, to = move
        waiting.remove(student)
        free.remove(to)
        free.add(student)
        yield move
