"""`nbcloze publish`: bring the pages up to date, and hand them out through nbgrader's exchange."""

from dataclasses import dataclass, field

from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError, ExchangeFactory

from nbcloze.course.assignment import Assignment
from nbcloze.course.feedback import update_feedback
from nbcloze.course.status import State, StudentStatus, statuses
from nbcloze.errors import NbclozeError
from nbcloze.lms.exports.totals import why_unfinished
from nbcloze.progress import SILENT, Progress
from nbcloze.submission.files import EXCHANGE_FILES


@dataclass
class Published:
    """Whose pages were handed out, and whose were not."""

    released: int = 0
    elsewhere: int = 0  # their work did not come through the exchange
    unfinished: list[str] = field(default_factory=list)  # each says who and why


def publish(assignment: Assignment, progress: Progress = SILENT) -> Published:
    published = Published()
    with assignment.course.locked(progress.say):
        class_ = [each for each in statuses(assignment) if each.submission]
        update_feedback(class_, progress)
        for each in progress.track(class_, len(class_), "Publishing"):
            student = each.student.id
            if not each.is_current:
                published.unfinished.append(f"{student}: has no page: {why_unfinished(each)}")
            elif not came_through_exchange(each):
                published.elsewhere += 1
            else:
                _release(assignment, student)
                published.released += 1
                if each.state not in (State.GRADED, State.EXCUSED):
                    published.unfinished.append(f"{student}: the page says {why_unfinished(each)}")
    return published


def came_through_exchange(status: StudentStatus) -> bool:
    files = status.submission.exchange_files if status.submission and status.is_holder else {}
    return len(files) == len(EXCHANGE_FILES)


def _release(assignment: Assignment, student: str) -> None:
    """One at a time, since nbgrader would also release an outdated page, or stop at an LMS's."""
    config = assignment.course.config
    directory = CourseDirectory(config=config, assignment_id=assignment.name, student_id=student)
    release = ExchangeFactory(config=config).ReleaseFeedback(
        coursedir=directory, authenticator=Authenticator(config=config), config=config
    )
    try:
        release.start()
    except ExchangeError as error:
        raise NbclozeError(f"nbgrader's exchange refused {student}'s page: {error}") from None
