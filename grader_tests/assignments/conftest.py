from contextlib import ExitStack, closing
from functools import cache

import pytest

from nbcloze.commands.init import add_example, init
from nbcloze.course.assignment import Assignment
from nbcloze.course.executors import student_executor
from nbcloze.course.folder import Course
from nbcloze.grading.grader import notebook_grader


@pytest.fixture(scope="session")
def shipped(tmp_path_factory):
    """Each assignment by name, in a new course."""
    root = tmp_path_factory.mktemp("shipped")
    init(root, empty=False)
    add_example(root / "source" / "example", "example")
    course = Course.open(root)
    return {name: Assignment(course, name) for name in course.assignment_names()}


@pytest.fixture(scope="session")
def marker_of(shipped):
    """An assignment's marker by name. All share one warm, confined engine."""
    with ExitStack() as stack:
        engine = stack.enter_context(closing(student_executor(shipped["penguins"].course, 1)))

        @cache
        def start(name):
            (master,) = shipped[name].masters
            return notebook_grader(shipped[name].materials, master, engine)

        yield start
