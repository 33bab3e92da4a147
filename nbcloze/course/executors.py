"""What the long jobs share: an engine, and work done side by side."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from nbcloze.course.folder import Course
from nbcloze.execution.interface import Executor
from nbcloze.execution.local import LocalExecutor
from nbcloze.sandbox.confine import why_unavailable

_Item = TypeVar("_Item")
_Done = TypeVar("_Done")


def student_executor(
    course: Course, jobs: int | None = None, cluster: str | None = None
) -> Executor:
    if not cluster:
        return LocalExecutor(course.executor_settings, jobs)
    from nbcloze.execution.cluster import ClusterExecutor  # Dask is an extra

    return ClusterExecutor(cluster, course.executor_settings)


def master_executor(course: Course, jobs: int | None = None) -> Executor:
    """For the instructor's own code, which may also run where nothing can be confined."""
    unconfined = replace(course.executor_settings, policy=None, warm=False)
    return LocalExecutor(unconfined if why_unavailable() else course.executor_settings, jobs)


def side_by_side(
    work: Callable[[_Item], _Done], items: Iterable[_Item], threads: int
) -> Generator[_Done, None, None]:
    """Results as they come. Few items are started ahead, so memory does not grow with the class."""
    waiting = iter(items)
    pool = ThreadPoolExecutor(threads)
    try:
        running = {pool.submit(work, item) for item in islice(waiting, 2 * threads)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(work, item) for item in islice(waiting, len(done))}
            for future in done:
                yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # closing the engine ends the rest
