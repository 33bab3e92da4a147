"""The class report as a page, whose names lead to the students' work, and as a file."""

from nbcloze.commands.report import class_report
from nbcloze.course.status import statuses
from nbcloze.render.report import ReportSection, render_report
from nbcloze.render.report_model import AssignmentReport
from nbcloze.web.handlers import Handler, in_thread


class Report(Handler):
    """With `?download`, the file that `nbcloze report` writes."""

    async def get(self, name: str) -> None:
        report = await in_thread(self._report, name)
        if self.get_query_argument("download", ""):
            html = await in_thread(render_report, self.course.name, [report])
            self.offer_download(f"{name}-report.html")
        else:
            html = await in_thread(self.fill, "report_page", section=ReportSection(report))
        self.finish(html)

    def _report(self, name: str) -> AssignmentReport:
        assignment = self.assignment(name)
        return class_report(assignment, statuses(assignment))


ROUTES = [(r"/report/([^/]+)", Report)]
