"""From one student's files to their result. It writes nothing, so many may run at once."""

import errno
import json
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from nbconvert.preprocessors import ClearMetadataPreprocessor
from nbformat import from_dict
from nbgrader import preprocessors as stock

from nbcloze import limits
from nbcloze.analysis.prose import text_key
from nbcloze.course.assignment import Assignment
from nbcloze.course.graded_folder import PAGE_SOURCE, STAMP
from nbcloze.errors import ExecutionError, NbclozeError
from nbcloze.execution.interface import Executor, File
from nbcloze.files import digest
from nbcloze.gradebook.marks import Place
from nbcloze.gradebook.results import CellResult, SubmissionResult
from nbcloze.grading.graded_notebook import graded_notebook, repairs_of
from nbcloze.grading.notebook_grader import Files, GradedRun, NotebookGrader
from nbcloze.holds import Cause, Hold
from nbcloze.master.model import Master, MasterCell
from nbcloze.master.preprocessors import preprocessors_of, resources_for, run_preprocessor
from nbcloze.submission.added_questions import added_questions
from nbcloze.submission.blank_answers import typed_in_blanks
from nbcloze.submission.discovery import DiscoveredNotebook, discover_notebooks
from nbcloze.submission.files import EXCHANGE_FILES, Submission
from nbcloze.submission.rebuilding import (
    RebuiltCell,
    RebuiltNotebook,
    as_notebook,
    from_answers,
    solved,
)

# We do these steps' work ourselves.
_REPLACED = (*(getattr(stock, name) for name in stock.__all__), ClearMetadataPreprocessor)
_EXHAUSTED = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE)


@dataclass(frozen=True)
class GradedSubmission:
    """A graded submission that is not yet stored."""

    submission: Submission
    result: SubmissionResult
    notebooks: Mapping[str, dict[str, Any]]
    files: Files


def notebook_grader(assignment: Assignment, master: Master, executor: Executor) -> NotebookGrader:
    others = {each: solved(each) for each in assignment.masters}
    files = assignment.files | _notebooks(master, others, assignment.files)
    editable = assignment.autograde.exclude_overwriting.get(assignment.name, [])
    return NotebookGrader(master, files, executor, editable=editable)


class Grader:
    """Grades submissions of one assignment. It runs the masters when it is made."""

    def __init__(self, assignment: Assignment, executor: Executor) -> None:
        self._assignment, self._closed = assignment, False
        self._graders = {m: notebook_grader(assignment, m, executor) for m in assignment.masters}
        self.faults = [fault for grader in self._graders.values() for fault in grader.faults]
        self._before = self._own_steps(assignment.autograde.sanitize_preprocessors)
        self._after = self._own_steps(assignment.autograde.autograde_preprocessors)

    def grade(self, submission: Submission) -> GradedSubmission:
        try:
            return self._grade(
                submission, discover_notebooks(submission, self._before), self._after
            )
        except Exception as error:
            machines = isinstance(error, ExecutionError) or getattr(error, "errno", 0) in _EXHAUSTED
            if machines or self._closed:
                raise  # no fault of this student's
            logging.getLogger(__name__).exception("Grading %s failed", submission.student)
            hold = Hold(Cause.MACHINE, f"the grader failed on it ({type(error).__name__})")
            works = {m: replace(from_answers(m, {}), held=hold) for m in self._graders}
            nothing = {
                master: DiscoveredNotebook(work, {}, missing=True) for master, work in works.items()
            }
            return self._grade(submission, nothing, ())

    def close(self) -> None:
        self._closed = True
        for grader in self._graders.values():
            grader.close()

    def _grade(
        self,
        submission: Submission,
        found: Mapping[Master, DiscoveredNotebook],
        after: Sequence[Any],
    ) -> GradedSubmission:
        cells, typed, all_files = dict[Place, CellResult](), dict[str, str](), dict[str, File]()
        notebooks, repairs = {}, []
        works = {master: each.work for master, each in found.items()}
        for master, each in found.items():
            files = _together(self._assignment, each.files)
            if each.missing:
                marked = GradedRun(each.work, [[] for _ in each.work.cells], {})
            else:
                beside = files | _notebooks(master, works, files)
                marked = self._graders[master].mark(each.work, beside)
                typed |= typed_in_blanks(master, each.work)
            cells |= {
                (master.name, slot.grade_id): result
                for slot, result in _cell_results(master, each, marked, submission)
            }
            notebook = graded_notebook(master, marked, files)
            notebooks[master.name] = self._run_after(after, notebook, master, submission.student)
            prefix = f"{master.name}: " if len(found) > 1 else ""
            repairs += [prefix + repair for repair in repairs_of(marked)]
            # nbgrader takes every notebook in `autograded/` for one of the assignment's.
            all_files |= {name: f for name, f in files.items() if not name.endswith(".ipynb")}
        result = SubmissionResult(submission.fingerprint, cells, repairs, typed)
        return GradedSubmission(
            submission, result, notebooks, _together(self._assignment, all_files)
        )

    def _own_steps(self, entries: Sequence[Any]) -> list[Any]:
        steps = preprocessors_of(entries, self._assignment.course.config)
        return [step for step in steps if not isinstance(step, _REPLACED)]

    def _run_after(
        self, steps: Sequence[Any], notebook: dict[str, Any], master: Master, student: str
    ) -> dict[str, Any]:
        assignment = self._assignment
        path = assignment.folder("autograded", student) / f"{master.name}.ipynb"
        resources = resources_for(assignment.course, assignment.name, student, path)
        for step in steps:
            notebook, resources = run_preprocessor(
                step, from_dict(notebook), resources, NbclozeError
            )
        return notebook


def work_digest(master: Master, work: RebuiltNotebook, slot: MasterCell) -> str:
    """Of what a mark on `slot` judges: without any spacing, then with it. See `is_same_work`."""
    cells = [cell for cell in work.marked_in(slot, master) if cell.source.strip()]
    squeezed = [(text_key(cell.source), cell.attachments) for cell in cells]
    lines = [line.rstrip() for cell in cells for line in cell.source.split("\n") if line.strip()]
    return "".join(digest(json.dumps(each).encode())[:16] for each in (squeezed, lines))


def _cell_results(
    master: Master, found: DiscoveredNotebook, marked: GradedRun, submission: Submission
) -> Iterator[tuple[MasterCell, CellResult]]:
    work = found.work
    added = {
        slot: Hold(Cause.ADDED, cause.grade_id)
        for slot, cause in added_questions(master, work).items()
    }
    for slot in (cell for cell in master.cells if cell.points is not None):
        text = unread_work(submission) if found.missing else work_digest(master, work, slot)
        if verdict := marked.verdicts.get(slot):
            failed = not verdict.passed
            hold = work.held or verdict.held or (found.doubt if failed else None)
            if failed and slot in added:
                hold = work.held or found.doubt or added[slot]
            yield slot, CellResult(verdict.score, verdict.attempted, text, hold, failed)
        else:
            unanswered = found.missing or work.is_unanswered(slot)
            doubt = work.held or (found.doubt if unanswered else None)
            nothing = unanswered and not doubt
            score = None if slot.is_manual and not nothing else 0
            yield slot, CellResult(score, not nothing, text, doubt or added.get(slot))


def unread_work(submission: Submission) -> str:
    """The digest of work where no notebook was found: staff mark whatever the files hold."""
    return submission.content[:16]


def _together(assignment: Assignment, own: Files) -> dict[str, File]:
    """The assignment's files, and each of the student's that can be in one folder with them."""
    files = dict(assignment.fixed_files)
    taken = {
        *files,
        *EXCHANGE_FILES,
        STAMP,
        PAGE_SOURCE,
        *(f"{name}.ipynb" for name in assignment.notebooks),
    }
    folders = {folder for name in files for folder in _folders(name)}
    for name, file in own.items():
        is_writable = len(os.fsencode(name)) <= limits.FILE_NAME_BYTES
        if is_writable and name not in folders and taken.isdisjoint([name, *_folders(name)]):
            files[name] = file
            taken.add(name)
            folders.update(_folders(name))
    return files


def _folders(name: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(name).parents]


def _notebooks(
    master: Master, works: Mapping[Master, RebuiltNotebook], files: Files
) -> dict[str, File]:
    """The assignment's notebooks as files, for code that reads or runs one.

    They are left out where nothing could, so that students who differ only in prose share a run.
    """
    cells: list[MasterCell | RebuiltCell] = [*master.cells, *works[master].cells]
    named = any("ipynb" in cell.source for cell in cells if cell.kind == "code")
    if not named and not any(name.endswith((".py", ".sh")) for name in files):
        return {}
    return {
        f"{each.name}.ipynb": File(json.dumps(as_notebook(each, work)).encode())
        for each, work in works.items()
    }
