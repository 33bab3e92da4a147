"""Formgrader's Autograde button, for work that is held or that has no notebook at its top.

nbgrader gives up on the second before it makes our exporter, and calls the first a success.
"""

import json
from contextlib import closing
from typing import Any

from nbgrader.server_extensions.formgrader.apihandlers import AutogradeHandler
from nbgrader.server_extensions.formgrader.base import check_notebook_dir, check_xsrf
from tornado import web

from nbcloze.commands.grade import grade
from nbcloze.course.assignment import Assignment
from nbcloze.course.executors import student_executor
from nbcloze.course.folder import Course
from nbcloze.course.status import statuses
from nbcloze.errors import NbclozeError
from nbcloze.render.wording import REMEDIES, hold_text


class AutogradeButton(AutogradeHandler):  # type: ignore[misc]
    """Grades one student, and reports success only if their score is not held."""

    @web.authenticated
    @check_xsrf  # type: ignore[untyped-decorator]
    @check_notebook_dir  # type: ignore[untyped-decorator]
    def post(self, assignment_id: str, student_id: str) -> None:
        try:
            reply = self._grade(assignment_id, student_id)
        except NbclozeError as error:
            reply = {"success": False, "log": str(error)}
        self.write(json.dumps(reply))

    def _grade(self, name: str, student: str) -> dict[str, Any]:
        api = self.api
        if "nbcloze" not in str(api.config.Autograde.get("exporter_class")):  # another course
            return dict(api.autograde(name, student))
        assignment = Assignment(Course(api.coursedir, api.config), name)
        if any(assignment.folder("submitted", student).glob("*.ipynb")):
            reply = dict(api.autograde(name, student))  # which also runs the course's hooks
        else:
            with closing(student_executor(assignment.course, 1)) as executor:
                grade(assignment, lambda: executor, student=student, force=True)
            reply = {"success": True}
        holds = [hold for each in statuses(assignment, student) for hold in each.held]
        if reply["success"] and holds:
            lines = (
                f"{student} is held for staff: {hold_text(hold)}.\n{REMEDIES[hold.cause]}"
                for hold in holds
            )
            return {"success": False, "log": "\n\n".join(lines)}
        return reply
