"""The executor that a course's settings ask for."""

from dataclasses import replace

from nbcloze.course.folder import Course
from nbcloze.execution.interface import Executor
from nbcloze.execution.local import LocalExecutor
from nbcloze.execution.self_test import NoSandboxError


def student_executor(
    course: Course, jobs: int | None = None, cluster: str | None = None
) -> Executor:
    if not cluster:
        return LocalExecutor(course.executor_settings, jobs)
    from nbcloze.execution.cluster import ClusterExecutor  # Dask is an extra

    return ClusterExecutor(cluster, course.executor_settings)


def master_executor(course: Course, jobs: int | None = None) -> Executor:
    """For the instructor's own code, which may also run where nothing can be confined."""
    try:
        return LocalExecutor(course.executor_settings, jobs)
    except NoSandboxError:
        return LocalExecutor(replace(course.executor_settings, policy=None, warm=False), jobs)
