"""The home page: each assignment, with how far it has come."""

from nbcloze.course.status import statuses
from nbcloze.web.handlers import Handler, in_thread
from nbcloze.web.week import Week, due_text


class Home(Handler):
    """Lists the assignments. Each one's class is fetched afterwards, as a large one takes time."""

    async def get(self) -> None:
        self.show("home", names=await in_thread(self._names))

    def _names(self) -> list[str]:
        """Those with work come first."""
        course = self.course
        return sorted(course.assignment_names(), key=lambda name: not course.submitters(name))


class Summary(Handler):
    """The part of the home page for one assignment."""

    async def get(self, name: str) -> None:
        self.finish(await in_thread(self._summary, name))

    def _summary(self, name: str) -> str:
        assignment = self.assignment(name)
        week = Week(assignment, statuses(assignment))
        return self.fill("week_summary", week=week, due=due_text(assignment))


ROUTES = [("/", Home), (r"/assignment/([^/]+)/summary", Summary)]
