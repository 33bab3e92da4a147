"""From students' files to their results. It writes nothing, and knows of no course."""

import errno
import logging
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from nbcloze.concurrency import side_by_side
from nbcloze.errors import ExecutionError
from nbcloze.execution.interface import Executor, File, Program
from nbcloze.execution.local import ExecutorSettings, LocalExecutor
from nbcloze.grading.materials import Materials, with_notebooks
from nbcloze.grading.notebook_grader import GradedRun, NotebookGrader
from nbcloze.grading.notebook_result import notebook_result
from nbcloze.grading.runs import Files, Plan
from nbcloze.grading.transcripts import transcript_of
from nbcloze.master.model import Master
from nbcloze.results import Hold, HoldKind, SubmissionResult, Transcript
from nbcloze.sandbox.policy import Policy
from nbcloze.submission.discovery import DiscoveredNotebook, discover_notebooks
from nbcloze.submission.files import Submission
from nbcloze.submission.rebuilding import solved

_BATCH = 250  # submissions that are read ahead, to find what they share
_EXHAUSTED = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE)


@dataclass(frozen=True)
class GradedSubmission:
    """A submission's result, with what its pages and its folder in `autograded/` are made from."""

    submission: Submission
    result: SubmissionResult
    transcripts: Mapping[str, Transcript]  # by notebook
    files: Files  # that the notebooks ran beside


def grade_files(master: Path, work: Path) -> GradedSubmission:
    """Grade one folder of a student's files against one master, confined, with default limits."""
    settings = ExecutorSettings(policy=Policy(hidden=(str(master.parent), str(Path.home()))))
    with closing(LocalExecutor(settings)) as executor:
        return Grader(Materials.load(master), executor).grade(Submission(work))


def notebook_grader(materials: Materials, master: Master, executor: Executor) -> NotebookGrader:
    files = with_notebooks(materials.files, master, {m: solved(m) for m in materials.masters})
    return NotebookGrader(master, files, executor, editable=materials.editable)


@dataclass
class _Job:
    """One submission on its way through the grader."""

    submission: Submission
    notebooks: Mapping[Master, DiscoveredNotebook] = field(default_factory=dict)
    files: dict[Master, Files] = field(default_factory=dict)
    plans: dict[Master, Plan] = field(default_factory=dict)  # for each one's first run
    error: Exception | None = None


class Grader:
    """Grades submissions of one assignment. It runs the masters when it is made."""

    def __init__(
        self, materials: Materials, executor: Executor, *, coming: Sequence[Submission] = ()
    ) -> None:
        """The first of the submissions that are `coming` are read while the masters run."""
        self._materials, self._executor = materials, executor
        self._is_stopped = False
        reader = ThreadPoolExecutor(1)
        self._read_ahead = {each: reader.submit(self._read, each) for each in coming[:_BATCH]}
        reader.shutdown(wait=False)
        try:
            self._graders = {m: notebook_grader(materials, m, executor) for m in materials.masters}
        except BaseException:
            reader.shutdown(cancel_futures=True)
            raise
        self.faults = [fault for grader in self._graders.values() for fault in grader.faults]

    def grade(self, submission: Submission) -> GradedSubmission:
        return self._finish(self._start(submission))

    def grade_all(
        self, submissions: Iterable[Submission]
    ) -> Generator[GradedSubmission, None, None]:
        """In the order in which they share the most."""
        self._is_stopped = False
        try:
            yield from side_by_side(self._finish, self._subtrees(submissions), self._executor.jobs)
        finally:
            self._is_stopped = True

    def failed(self, submission: Submission, error: Exception) -> GradedSubmission:
        """Held, since one student must never stop a batch. A fault of the machine does."""
        is_machines = isinstance(error, ExecutionError) or getattr(error, "errno", 0) in _EXHAUSTED
        if is_machines or self._is_stopped:
            raise error
        logging.getLogger(__name__).error("Grading %s failed", submission.student, exc_info=error)
        hold = Hold(HoldKind.GRADER_FAILED, (type(error).__name__,))
        unread = {master: DiscoveredNotebook.unread(master, hold) for master in self._graders}
        return self._graded(_Job(submission, unread))

    def _subtrees(self, submissions: Iterable[Submission]) -> Iterator[list[_Job]]:
        waiting = iter(submissions)
        while jobs := [self._start(each) for each in islice(waiting, _BATCH)]:
            # The first of an assignment's notebooks decides the order, and the rest are announced.
            programs = [[plan.program for plan in job.plans.values()] for job in jobs]
            self._executor.subtrees([each for own in programs for each in own[1:]])
            firsts = [own[0] if own else Program([], {}) for own in programs]
            for subtree in self._executor.subtrees(firsts):
                yield [jobs[index] for index in subtree]

    def _read(self, submission: Submission) -> _Job:
        job, materials = _Job(submission), self._materials
        with _noting_errors(job):
            job.notebooks = discover_notebooks(
                submission, materials.masters, materials.files, materials.preprocessing
            )
        return job

    def _start(self, submission: Submission) -> _Job:
        ahead = self._read_ahead.pop(submission, None)
        job = ahead.result() if ahead else self._read(submission)
        works = {master: found.work for master, found in job.notebooks.items()}
        with _noting_errors(job):
            for master, found in job.notebooks.items():
                if not found.missing:
                    files = with_notebooks(self._materials.with_own(found.files), master, works)
                    job.files[master] = files
                    job.plans[master] = self._graders[master].first_plan(found.work, files)
        return job

    def _finish(self, job: _Job) -> GradedSubmission:
        if job.error is None:
            with _noting_errors(job):
                return self._graded(job)
        assert job.error is not None
        return self.failed(job.submission, job.error)

    def _graded(self, job: _Job) -> GradedSubmission:
        results, transcripts, all_files = {}, {}, dict[str, File]()
        for master, found in job.notebooks.items():
            if found.missing:
                run = GradedRun(found.work, [[] for _ in found.work.cells], {})
            else:
                grader = self._graders[master]
                run = grader.grade(found.work, job.files[master], job.plans.get(master))
            files = self._materials.with_own(found.files)
            results[master.name] = notebook_result(master, found, run, job.submission)
            transcripts[master.name] = transcript_of(master, run.work, run.runs, files)
            # nbgrader takes every notebook in `autograded/` for one of the assignment's.
            all_files |= {name: f for name, f in files.items() if not name.endswith(".ipynb")}
        result, files = SubmissionResult(results), self._materials.with_own(all_files)
        return GradedSubmission(job.submission, result, transcripts, files)


@contextmanager
def _noting_errors(job: _Job) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        job.error = error
