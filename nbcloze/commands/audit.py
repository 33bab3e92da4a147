"""`nbcloze audit`: test an assignment's tests."""

from collections.abc import Iterator
from contextlib import closing

from nbcloze.audit.checks import Audit, Result
from nbcloze.course.assignment import Assignment
from nbcloze.course.executors import side_by_side
from nbcloze.execution.interface import Executor
from nbcloze.grading.grader import start_marker
from nbcloze.master.model import Master
from nbcloze.progress import SILENT, Observer


def audit(
    assignment: Assignment, executor: Executor, observer: Observer = SILENT
) -> Iterator[tuple[Master, list[Result]]]:
    assignment.check_masters()
    assignment.check_files()
    for master in assignment.masters:
        with closing(start_marker(assignment, master, executor)) as marker:
            trials = list(Audit(marker, executor).trials())
            with closing(side_by_side(lambda trial: trial(), trials, executor.slots)) as done:
                tracked = observer.track(done, len(trials), f"Auditing {master.name}")
                results = [result for batch in tracked for result in batch]
        yield master, sorted(results, key=lambda r: (r.cell.index, r.line, r.finding))
