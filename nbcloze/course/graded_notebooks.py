"""The graded notebooks of a submission, as the course's own preprocessors leave them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from nbformat import from_dict

from nbcloze.course.assignment import Assignment
from nbcloze.errors import NbclozeError
from nbcloze.grading.grader import GradedSubmission, Grader
from nbcloze.master.model import Node
from nbcloze.master.preprocessors import run_preprocessor
from nbcloze.render.graded_notebook import graded_notebook, with_edits


@dataclass(frozen=True)
class Finished:
    """A graded submission that is ready to be stored."""

    graded: GradedSubmission
    notebooks: Mapping[str, Node]


def finish(assignment: Assignment, grader: Grader, graded: GradedSubmission) -> Finished:
    """If a preprocessor fails, the work is held."""
    try:
        return _preprocessed(assignment, _with_notebooks(assignment, graded))
    except NbclozeError as error:
        return _with_notebooks(assignment, grader.failed(graded.submission, error))


def _with_notebooks(assignment: Assignment, graded: GradedSubmission) -> Finished:
    results, transcripts = graded.result.notebooks, graded.transcripts
    notebooks = {
        master.name: graded_notebook(master, results[master.name], transcripts[master.name])
        for master in assignment.masters
    }
    return Finished(graded, notebooks)


def _preprocessed(assignment: Assignment, finished: Finished) -> Finished:
    preprocessing, graded = assignment.preprocessing, finished.graded
    if not preprocessing.after_grading:
        return finished
    student = graded.submission.student
    notebooks, transcripts = {}, {}
    for master in assignment.masters:
        path = assignment.folder("autograded", student) / f"{master.name}.ipynb"
        resources = preprocessing.resources(student, path)
        notebook = from_dict(finished.notebooks[master.name])
        for each in preprocessing.after_grading:
            notebook, resources = run_preprocessor(each, notebook, resources, NbclozeError)
        notebooks[master.name] = notebook
        transcripts[master.name] = with_edits(graded.transcripts[master.name], master, notebook)
    return Finished(replace(graded, transcripts=transcripts), notebooks)
