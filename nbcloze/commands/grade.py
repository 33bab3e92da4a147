"""`nbcloze grade`: bring `autograded/`, the gradebook and `feedback/` up to date."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from nbcloze.commands.feedback import update_feedback, write_feedback
from nbcloze.course.assignment import Assignment
from nbcloze.course.executors import side_by_side
from nbcloze.course.graded_folder import graded_files, stamp_in
from nbcloze.course.shared_files import drop_unused_files, share_files
from nbcloze.course.status import Standing, State, group_standings, store_lateness
from nbcloze.errors import NbclozeError, UnreadableError
from nbcloze.execution.interface import Executor
from nbcloze.files import copy_into, replacing
from nbcloze.gradebook.marks import Place, is_same_work
from nbcloze.gradebook.results import write_result
from nbcloze.gradebook.structure import Structure
from nbcloze.gradebook.sync import synchronise
from nbcloze.grading.grader import Graded, Grader, work_digest
from nbcloze.progress import SILENT, Observer
from nbcloze.submission.parsing import read_submission
from nbcloze.submission.rebuilding import rebuild


@dataclass(frozen=True)
class GradingRun:
    """What one run of `grade` did, and where it left the class."""

    standings: Sequence[Standing]
    graded: int  # submissions; a group has one
    changed: Mapping[str, tuple[float, float | None]]  # student: the old score and the new


def grade(
    assignment: Assignment,
    engine: Callable[[], Executor],
    *,
    student: str | None = None,
    force: bool = False,
    observer: Observer = SILENT,
) -> GradingRun:
    """`engine` is called only if there is something to run."""
    with assignment.course.locked(observer.say):
        before = group_standings(assignment, student)
        if student is not None and not any(each.hand_in for each in before):
            raise NbclozeError(f"There is no submission of {assignment.name} from {student!r}.")
        old_scores = {each.student.id: _earlier_score(each) for each in before}
        due = {each.student.id: each for each in before if _needs_grading(each, force=force)}
        if due:
            _grade_all(assignment, due, engine(), observer)
            drop_unused_files(assignment.course)
        after = group_standings(assignment, student) if due else before
        store_lateness(assignment, after)
        update_feedback(after, observer)
    changed = {
        each.student.id: (old, each.score)
        for each in after
        if (old := old_scores.get(each.student.id)) is not None and old != each.score
    }
    return GradingRun(after, len(due), changed)


def prepare(assignment: Assignment, observer: Observer) -> Structure:
    """Make the gradebook fit the masters."""
    book = assignment.course.gradebook
    structure, notices = synchronise(book, assignment.name, assignment.masters)
    for notice in notices:
        observer.say(notice)
    store_lateness(assignment, [])
    return structure


def store(graded: Graded, before: Standing, structure: Structure) -> Standing:
    """The folder first, then one transaction. Until both are there, the work is out of date."""
    assignment, student = before.assignment, before.student.id
    result = graded.result.keeping_decisions(before.result)
    at = _as_nbgrader_reads(graded.hand_in.timestamp)
    if before.marks and before.marks.timestamp == at:
        result = replace(result, old_penalties=before.old_penalties)
    folder = assignment.folder("autograded", student)
    earlier = _earlier_work(before, folder)
    changed = {
        place
        for place, work in result.work.items()
        if place in earlier and not is_same_work(earlier[place], work)
    }
    with replacing(folder) as new:
        share_files(assignment.course, new, graded.files)
        own = graded_files(graded.notebooks, result.fingerprint)
        copy_into(new, {**graded.hand_in.receipts, **own})
        if changed and folder.exists() and stamp_in(folder) != result.fingerprint:
            assignment.keep_attempt("autograded", student)
    with assignment.course.gradebook.transaction() as session:
        marks = write_result(session, structure, student, result, timestamp=at, changed=changed)
    return replace(before, structure=structure, marks=marks, result=result)


def _grade_all(
    assignment: Assignment, due: Mapping[str, Standing], executor: Executor, observer: Observer
) -> None:
    with closing(Grader(assignment, executor)) as grader:
        structure = prepare(assignment, observer)
        for fault in grader.faults:
            observer.say(f"The master fails, so students who fail there too are held: {fault}")
        hand_ins = [each.hand_in for each in due.values() if each.hand_in]
        with closing(side_by_side(grader.grade, hand_ins, executor.slots)) as results:
            for graded in observer.track(results, len(due), f"Grading {assignment.name}"):
                after = store(graded, due[graded.hand_in.student], structure)
                write_feedback(after, graded.notebooks)


def _needs_grading(standing: Standing, *, force: bool) -> bool:
    if not (standing.hand_in and standing.is_holder):
        return False
    retry = any(hold.may_pass for hold in standing.held)
    return force or retry or standing.state is State.OUT_OF_DATE


def _earlier_score(standing: Standing) -> float | None:
    """With the tests that a release has since taken out of the gradebook."""
    if standing.score is None or not (standing.marks and standing.result):
        return standing.score
    dropped = standing.result.cells.keys() - standing.marks.grades.keys()
    return round(standing.score + sum(standing.result.cells[at].score or 0 for at in dropped), 4)


def _earlier_work(before: Standing, folder: Path) -> dict[Place, str]:
    if before.result:
        return before.result.work
    earlier = {}  # as nbgrader itself graded it, if it did
    for master in before.assignment.masters if before.marks else ():
        with suppress(FileNotFoundError, UnreadableError):
            work = rebuild(master, read_submission((folder / f"{master.name}.ipynb").read_bytes()))
            # nbgrader put the hidden tests back, which would pass for the student's own edits.
            work = replace(work, cells=[cell for cell in work.cells if not cell.note])
            for slot in (cell for cell in master.cells if cell.points is not None):
                earlier[master.name, slot.grade_id] = work_digest(master, work, slot)
    return earlier


def _as_nbgrader_reads(timestamp: str) -> datetime | None:
    """Formgrader lists a submission as graded only if this is the time in the gradebook."""
    with suppress(ValueError, OverflowError):
        time: datetime = parse_utc(timestamp)
        return time
    return None
