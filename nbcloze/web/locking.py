"""Changing the course from a page, which must not wait minutes for a command to end."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from nbcloze.course.folder import Course
from nbcloze.web.handlers import Refusal


@contextmanager
def unless_busy(course: Course) -> Iterator[None]:
    """Holds the course's lock, which a command in this thread can then take again."""

    def refuse(_: str) -> None:
        message = "Grading or another command is at work, so nothing was changed. Try again."
        raise Refusal(HTTPStatus.CONFLICT, message)

    with course.locked(refuse):
        yield
