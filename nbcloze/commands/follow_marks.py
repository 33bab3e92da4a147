"""After marks, bring late penalties and group members' scores up to date in nbgrader's rows.

Our own pages and exports work those out when they are read. `nbgrader export` reads the copies.
"""

import logging
import threading
from collections.abc import Iterable

from nbcloze.course.assignment import Assignment
from nbcloze.course.status import StudentStatus, group_statuses, store_lateness
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.groups import read_groups

_PAUSE = 2  # seconds in which further marks can join
_FEW = 50  # students; for more, reading the whole class is quicker


class MarkFollower:
    """Does it in the background, since it must wait for any command that is at work."""

    def __init__(self) -> None:
        self._marked: dict[Assignment, set[str]] = {}
        self._marked_lock, self._work_lock = threading.Lock(), threading.Lock()

    def notice(self, assignment: Assignment, students: Iterable[str]) -> None:
        with self._marked_lock:
            if not self._marked:
                timer = threading.Timer(_PAUSE, self.catch_up)
                timer.daemon = True  # the next command does what a stopped server has left
                timer.start()
            self._marked.setdefault(assignment, set()).update(students)

    def catch_up(self) -> None:
        with self._work_lock:
            with self._marked_lock:
                marked, self._marked = self._marked, {}
            for assignment, students in marked.items():
                try:
                    _follow(assignment, students)
                except (NbclozeError, OSError) as error:
                    logging.getLogger(__name__).warning("%s: %s", assignment.name, error)


def _follow(assignment: Assignment, students: set[str]) -> None:
    with assignment.course.gradebook.transaction() as session:
        if not (read_groups(session, assignment.name) or assignment.due()):
            return
    if any(map(_has_copies, _statuses(assignment, students))):  # or nobody need be held up
        with assignment.course.locked():
            store_lateness(assignment, _statuses(assignment, students))


def _statuses(assignment: Assignment, students: set[str]) -> list[StudentStatus]:
    if len(students) > _FEW:
        return group_statuses(assignment, None)
    return [each for student in students for each in group_statuses(assignment, student)]


def _has_copies(status: StudentStatus) -> bool:
    return bool(status.members or status.penalty.total or (status.marks and status.marks.penalties))
