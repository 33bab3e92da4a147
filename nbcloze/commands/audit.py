"""`nbcloze audit`: test an assignment's tests."""

from collections.abc import Iterator
from contextlib import closing

from nbcloze.audit.checks import Audit, AuditCheck
from nbcloze.concurrency import side_by_side
from nbcloze.course.assignment import Assignment
from nbcloze.execution.interface import Executor
from nbcloze.grading.grader import notebook_grader
from nbcloze.master.model import Master
from nbcloze.progress import SILENT, Progress


def audit(
    assignment: Assignment, executor: Executor, progress: Progress = SILENT
) -> Iterator[tuple[Master, list[AuditCheck]]]:
    assignment.check_masters()
    assignment.check_files()
    for master in assignment.masters:
        grader = notebook_grader(assignment.materials, master, executor)
        trials = list(Audit(grader, executor).trials())
        with closing(
            side_by_side(lambda trial: trial(), ([each] for each in trials), executor.jobs)
        ) as done:
            tracked = progress.track(done, len(trials), f"Auditing {master.name}")
            results = [result for batch in tracked for result in batch]
        yield master, sorted(results, key=lambda r: (r.cell.index, r.line, r.finding))
