"""The whole of one submission: the graded run, the notebooks as saved, its files and its page."""

from http import HTTPStatus

from nbcloze.course.feedback import page_html, stored_transcripts
from nbcloze.course.saved_notebooks import saved_cells, saved_notebooks
from nbcloze.course.status import StudentStatus, statuses
from nbcloze.errors import UnreadableError
from nbcloze.limits import MEGABYTE
from nbcloze.results import Transcript
from nbcloze.web.cells import RENDERERS, markdown_among
from nbcloze.web.handlers import Handler, Refusal, in_thread


class _SubmissionHandler(Handler):
    async def get(self, name: str, student: str) -> None:
        await self.show_for(await in_thread(self._status, name, student))

    async def show_for(self, status: StudentStatus) -> None:
        raise NotImplementedError

    def _status(self, name: str, student: str) -> StudentStatus:
        assignment = self.assignment(name)
        is_name = student not in (".", "..") and not {"/", "\\", "\0"}.intersection(student)
        for status in statuses(assignment, student) if is_name else ():
            if status.submission or status.result:
                return status
        raise Refusal(HTTPStatus.NOT_FOUND, f"There is no submission of {name} from {student!r}.")

    def common_context(self) -> dict[str, object]:
        return super().common_context() | RENDERERS


class GradedRun(_SubmissionHandler):
    """The notebooks as the grader ran them, with each score."""

    async def show_for(self, status: StudentStatus) -> None:
        self.finish(await in_thread(self._page, status))

    def _page(self, status: StudentStatus) -> str:
        transcripts = _transcripts(status)
        markdown = markdown_among(cell for each in transcripts.values() for cell in each.cells)
        return self.fill(
            "submission_graded", status=status, transcripts=transcripts, markdown=markdown
        )


class Saved(_SubmissionHandler):
    """The files, and one notebook with the outputs that the student saved."""

    async def show_for(self, status: StudentStatus) -> None:
        self.finish(await in_thread(self._page, status))

    def _page(self, status: StudentStatus) -> str:
        submission, cells, problem = status.submission, [], ""
        names = saved_notebooks(submission) if submission else []
        expected = [name for name in names if name[: -len(".ipynb")] in status.structure.notebooks]
        shown = self.get_query_argument("name", next(iter(expected or names), ""), strip=False)
        if submission and shown:
            try:
                cells = saved_cells(submission, shown)
            except UnreadableError as error:
                problem = str(error)
        context = {"names": names, "shown": shown, "cells": cells, "problem": problem}
        return self.fill(
            "submission_saved", status=status, markdown=markdown_among(cells), **context
        )


class File(_SubmissionHandler):
    """One file, as a download: it could be a web page or an SVG with a script."""

    async def show_for(self, status: StudentStatus) -> None:
        name = self.get_query_argument("name", strip=False)
        path = status.submission.paths.get(name) if status.submission else None
        if path is None:
            raise Refusal(HTTPStatus.NOT_FOUND, f"No file {name!r} was handed in.")
        self.offer_download(path.name)
        with path.open("rb") as file:
            while chunk := await in_thread(file.read, MEGABYTE):
                self.write(chunk)
                await self.flush()


class StudentsPage(_SubmissionHandler):
    """The feedback as it would be written now."""

    async def show_for(self, status: StudentStatus) -> None:
        self.show_standalone(await in_thread(self._page, status))

    def _page(self, status: StudentStatus) -> str:
        name, transcripts = self.get_query_argument("notebook"), _transcripts(status)
        if not (status.is_current and name in transcripts):
            raise Refusal(HTTPStatus.NOT_FOUND, "This work must be graded before it has a page.")
        return page_html(status, name, transcripts[name])


def _transcripts(status: StudentStatus) -> dict[str, Transcript]:
    try:
        return stored_transcripts(status) if status.result and status.marks else {}
    except FileNotFoundError:
        return {}


_SUBMISSION = r"/submission/([^/]+)/([^/]+)"
ROUTES = [
    (_SUBMISSION, GradedRun),
    (_SUBMISSION + "/saved", Saved),
    (_SUBMISSION + "/file", File),
    (_SUBMISSION + "/page", StudentsPage),
]
