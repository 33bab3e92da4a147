"""`nbcloze grade`: bring `autograded/`, the gradebook and `feedback/` up to date."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from nbcloze.course.assignment import Assignment
from nbcloze.course.feedback import update_feedback, write_feedback
from nbcloze.course.graded_folder import graded_files, stamp_in
from nbcloze.course.graded_notebooks import Finished, finish
from nbcloze.course.shared_files import drop_unused_files, share_files
from nbcloze.course.status import State, StudentStatus, group_statuses, store_lateness
from nbcloze.errors import NbclozeError, UnreadableError
from nbcloze.execution.interface import Executor
from nbcloze.files import copy_into, replacing
from nbcloze.gradebook.accepted_holds import read_accepted
from nbcloze.gradebook.lateness import write_old_penalties
from nbcloze.gradebook.marks import is_same_work
from nbcloze.gradebook.results import StoredResult, write_result
from nbcloze.gradebook.structure import Structure
from nbcloze.gradebook.sync import synchronise
from nbcloze.grading.grader import Grader
from nbcloze.grading.notebook_result import work_digest
from nbcloze.progress import SILENT, Progress
from nbcloze.results import Place
from nbcloze.submission.parsing import parse_notebook
from nbcloze.submission.rebuilding import rebuild


@dataclass(frozen=True)
class GradingRun:
    """What one run of `grade` did, and where it left the class."""

    statuses: Sequence[StudentStatus]
    graded: int  # submissions; a group has one
    changed: Mapping[str, tuple[float, float | None]]  # student: the old score and the new


def grade(
    assignment: Assignment,
    executor: Callable[[], Executor],
    *,
    student: str | None = None,
    force: bool = False,
    progress: Progress = SILENT,
) -> GradingRun:
    """`executor` is called only if there is something to run."""
    with assignment.course.locked(progress.say):
        before = group_statuses(assignment, student)
        if student is not None and not any(each.submission for each in before):
            raise NbclozeError(f"There is no submission of {assignment.name} from {student!r}.")
        old_scores = {each.student.id: _earlier_score(each) for each in before}
        due = {each.student.id: each for each in before if _needs_grading(each, force=force)}
        if due:
            _grade_all(assignment, due, executor(), progress)
            drop_unused_files(assignment.course)
        after = group_statuses(assignment, student) if due else before
        store_lateness(assignment, after)
        update_feedback(after, progress)
    changed = {
        each.student.id: (old, each.score)
        for each in after
        if (old := old_scores.get(each.student.id)) is not None and old != each.score
    }
    return GradingRun(after, len(due), changed)


def prepare(assignment: Assignment, progress: Progress) -> Structure:
    """Make the gradebook fit the masters."""
    book = assignment.course.gradebook
    structure, notices = synchronise(book, assignment.name, assignment.masters)
    for notice in notices:
        progress.say(notice)
    store_lateness(assignment, [])
    return structure


def store(finished: Finished, before: StudentStatus, structure: Structure) -> StudentStatus:
    """The folder first, then one transaction. Until both are there, the work is out of date."""
    assignment, student = before.assignment, before.student.id
    graded, result = finished.graded, finished.graded.result
    fingerprint = assignment.fingerprint_with(graded.submission)
    at = _as_nbgrader_reads(graded.submission.timestamp)
    is_same_attempt = before.marks and before.marks.timestamp == at
    penalties = before.old_penalties if is_same_attempt else {}
    folder = assignment.folder("autograded", student)
    earlier = _earlier_work(before, folder)
    changed = {
        place
        for place, work in result.work.items()
        if place in earlier and not is_same_work(earlier[place], work)
    }
    with replacing(folder) as new:
        share_files(assignment.course, new, graded.files)
        own = graded_files(finished.notebooks, graded.transcripts, fingerprint)
        copy_into(new, {**graded.submission.exchange_files, **own})
        if changed and folder.exists() and stamp_in(folder) != fingerprint:
            assignment.keep_attempt("autograded", student)
    with assignment.course.gradebook.transaction() as session:
        stored = StoredResult(fingerprint, result)
        marks = write_result(session, structure, student, stored, timestamp=at, changed=changed)
        write_old_penalties(session, assignment.name, student, penalties)
        accepted = read_accepted(session, assignment.name, student).get(student, ())
    return replace(
        before,
        structure=structure,
        marks=marks,
        result=result,
        fingerprint=fingerprint,
        accepted=accepted,
        kept_penalties=penalties,
    )


def _grade_all(
    assignment: Assignment, due: Mapping[str, StudentStatus], executor: Executor, progress: Progress
) -> None:
    submissions = [each.submission for each in due.values() if each.submission]
    _ = assignment.fingerprint  # now, so that data which changes during the run outdates it
    grader = Grader(assignment.materials, executor, coming=submissions)
    structure = prepare(assignment, progress)
    for fault in grader.faults:
        progress.say(f"The master fails, so students who fail there too are held: {fault}")
    with closing(grader.grade_all(submissions)) as results:
        for graded in progress.track(results, len(due), f"Grading {assignment.name}"):
            finished = finish(assignment, grader, graded)
            after = store(finished, due[graded.submission.student], structure)
            write_feedback(after, finished.graded.transcripts)


def _needs_grading(status: StudentStatus, *, force: bool) -> bool:
    if not (status.submission and status.is_holder):
        return False
    retry = any(hold.may_pass for hold in status.held)
    return force or retry or status.state is State.OUT_OF_DATE


def _earlier_score(status: StudentStatus) -> float | None:
    """With the tests that a release has since taken out of the gradebook."""
    if status.score is None or not (status.marks and status.result):
        return status.score
    verdicts = status.result.verdicts
    dropped = verdicts.keys() - status.marks.grades.keys()
    return round(status.score + sum(verdicts[place].earned for place in dropped), 4)


def _earlier_work(before: StudentStatus, folder: Path) -> dict[Place, str]:
    if before.result:
        return before.result.work
    if not before.marks:
        return {}
    earlier = {}  # as nbgrader itself graded it
    for master in before.assignment.masters:
        with suppress(FileNotFoundError, UnreadableError):
            work = rebuild(master, parse_notebook((folder / f"{master.name}.ipynb").read_bytes()))
            # nbgrader put the hidden tests back, which would pass for the student's own edits.
            work = replace(work, cells=[cell for cell in work.cells if not cell.note])
            for slot in master.with_points:
                earlier[master.name, slot.grade_id] = work_digest(master, work, slot)
    return earlier


def _as_nbgrader_reads(timestamp: str) -> datetime | None:
    """Formgrader lists a submission as graded only if this is the time in the gradebook."""
    with suppress(ValueError, OverflowError):
        time: datetime = parse_utc(timestamp)
        return time
    return None
