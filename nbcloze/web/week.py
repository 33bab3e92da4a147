"""The week on one screen: an assignment's steps, and who is in which state."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from nbcloze import limits
from nbcloze.commands.publish import came_through_exchange
from nbcloze.course.assignment import Assignment
from nbcloze.course.status import State, StudentStatus, statuses
from nbcloze.gradebook.lms_records import read_receipt_rows, read_rosters
from nbcloze.lms.storage.journal import Journal
from nbcloze.web.handlers import Handler, in_thread
from nbcloze.web.tasks import Kind, Tasks

FORMATS = {
    "canvas": "Canvas",
    "moodle": "Moodle",
    "blackboard": "Blackboard",
    "brightspace": "Brightspace",
    "csv": "A table of every question",
}


@dataclass(frozen=True)
class Week:
    """How far one assignment's class has come."""

    assignment: Assignment
    students: Sequence[StudentStatus]

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(each.state for each in self.students)
        return {state: counts[state] for state in State}

    @property
    def handed_in(self) -> int:
        return sum(each.submission is not None for each in self.students)

    @property
    def pages(self) -> int:
        return sum(each.is_current for each in self.students)

    @property
    def with_holds(self) -> int:
        return sum(bool(each.holds_to_end) for each in self.students)

    @property
    def uses_exchange(self) -> bool:
        return any(map(came_through_exchange, self.students))

    @property
    def next_step(self) -> str:
        counts = self.counts
        if not self.handed_in:
            return "collect"
        if counts[State.OUT_OF_DATE]:
            return "grade"
        if self.with_holds:
            return "holds"
        return "mark" if counts[State.AWAITING] else "export"


def due_text(assignment: Assignment) -> str:
    due = assignment.due()
    return f"Due {assignment.course.calendar.show(due)}" if due else "No deadline"


class WeekPage(Handler):
    """An assignment's own page."""

    async def get(self, name: str) -> None:
        self.finish(await in_thread(self._page, name))

    def _page(self, name: str) -> str:
        assignment = self.assignment(name)
        own = Tasks(assignment)
        tasks = {kind: own.last(kind) for kind in Kind}  # first, so that the class is no older
        return self.fill(
            "week",
            week=Week(assignment, statuses(assignment)),
            due=due_text(assignment),
            tasks=tasks,
            is_busy=any(task and task.is_running for task in tasks.values()),
            own_task=self.get_query_argument("task", ""),
            shown_state=self.get_query_argument("state", ""),
            can_undo=bool(Journal(assignment).read()),
            formats=FORMATS,
            usual_format=_usual_format(assignment),
            limits=limits,
            when=self.course.calendar.show,
        )


def _usual_format(assignment: Assignment) -> str:
    """That of the LMS from which the roster or the work came."""
    with assignment.course.gradebook.transaction() as session:
        receipts = read_receipt_rows(session, assignment.name).values()
        sources = [*read_rosters(session, assignment.name), *(each.lms for each in receipts)]
    return next((lms.lower() for lms in sources if lms.lower() in FORMATS), "csv")


ROUTES = [(r"/assignment/([^/]+)", WeekPage)]
