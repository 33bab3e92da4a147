"""The executor that a course's settings ask for."""

from dataclasses import replace

from nbcloze.course.folder import Course
from nbcloze.execution.interface import Executor
from nbcloze.execution.local import LocalExecutor
from nbcloze.sandbox.confine import why_unavailable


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
