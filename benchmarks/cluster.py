"""How many submissions a second one coordinator can take, however many workers it has."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.courses import make_course
from grader_tests.cluster import running_cluster
from nbcloze.commands.grade import grade
from nbcloze.course.assignment import Assignment
from nbcloze.course.executors import student_executor
from nbcloze.course.folder import Course

_CLASS = 200


def ceiling(folder: Path) -> Iterator[str]:
    """The coordinator is one Python process, so its CPU time for a submission is the bound."""
    course = Course.open(make_course(folder / "course", "penguins", _CLASS))
    (folder / "dask").mkdir()
    with running_cluster(folder / "dask") as cluster:
        cluster.add_workers(2)
        with closing(student_executor(course, cluster=cluster.address)) as engine:
            wall, cpu = time.monotonic(), time.process_time()
            run = grade(Assignment(course, "penguins"), lambda: engine)
            wall, cpu = time.monotonic() - wall, time.process_time() - cpu
    assert max(each.score for each in run.statuses) == 20
    yield f"{_CLASS} typical on two workers: {wall:.1f} s"
    yield f"coordinator: {1000 * cpu / _CLASS:.0f} ms of CPU each, so {_CLASS / cpu:.0f} a second"
