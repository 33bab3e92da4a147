"""One student in one assignment: where they stand, their deadline, and excusing them."""

from datetime import timedelta
from http import HTTPStatus

from nbcloze import limits
from nbcloze.commands.excuse import excuse, undo_excuse
from nbcloze.commands.extend import extend
from nbcloze.course.assignment import Assignment
from nbcloze.course.status import StudentStatus, statuses
from nbcloze.errors import NbclozeError
from nbcloze.web.handlers import Handler, Refusal, in_thread
from nbcloze.web.locking import unless_busy


class StudentPage(Handler):
    """A POST gives or takes back an extension or an excusal."""

    async def get(self, name: str, student: str) -> None:
        self.finish(await in_thread(self._page, name, student))

    async def post(self, name: str, student: str) -> None:
        await in_thread(self._change, name, student)
        self.go_to(self.url("assignment", name, "student", student, saved=1))

    def _page(self, name: str, student: str) -> str:
        return self.fill(
            "student",
            status=_status(self.assignment(name), student),
            calendar=self.course.calendar,
            saved=self.get_query_argument("saved", ""),
            limits=limits,
        )

    def _change(self, name: str, student: str) -> None:
        assignment = self.assignment(name)
        _status(assignment, student)
        with unless_busy(assignment.course):
            match self.get_body_argument("action"):
                case "extend":
                    zone = "" if self.course.calendar.zone else "Z"  # as the form says
                    extend(assignment, student, self.get_body_argument("until") + zone)
                case "undo-extend":
                    extend(assignment, student, timedelta(0))
                case "excuse":
                    excuse(assignment, student, self.get_body_argument("reason", ""))
                case "undo-excuse":
                    undo_excuse(assignment, student)
                case other:
                    raise NbclozeError(f"There is no action {other!r}.")


def _status(assignment: Assignment, student: str) -> StudentStatus:
    is_folder_name = "/" not in student and "\0" not in student and not student.startswith(".")
    if not (is_folder_name and (found := statuses(assignment, student))):
        raise Refusal(HTTPStatus.NOT_FOUND, f"No student has the id {student!r}.")
    return found[0]


ROUTES = [(r"/assignment/([^/]+)/student/([^/]+)", StudentPage)]
