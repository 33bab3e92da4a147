"""Possible copies: the ranking, and each pair side by side."""

from collections.abc import Iterator
from http import HTTPStatus

from nbcloze import limits
from nbcloze.commands.copies import last_comparison, work_digest
from nbcloze.copying.ranking import Excerpt
from nbcloze.course.status import statuses
from nbcloze.web.handlers import Handler, Refusal, in_thread
from nbcloze.web.tasks import Kind, Tasks


class Copies(Handler):
    """The last ranking, and the button that makes a new one."""

    async def get(self, name: str) -> None:
        self.finish(await in_thread(self._page, name))

    def _page(self, name: str) -> str:
        assignment = self.assignment(name)
        task = Tasks(assignment).last(Kind.COPIES)  # first, so that the ranking is no older
        comparison, class_ = last_comparison(assignment), statuses(assignment)
        return self.fill(
            "copies",
            task=task,
            own_task="",
            comparison=comparison,
            is_outdated=bool(comparison and comparison.work != work_digest(class_)),
            can_compare=any(each.is_current for each in class_),
            names={each.student.id: each.student.name for each in class_},
            when=self.course.calendar.show,
            limits=limits,
        )


class SideBySide(Handler):
    """What two students have in common, passage by passage."""

    async def get(self, name: str, one: str, other: str) -> None:
        self.finish(await in_thread(self._page, name, (one, other)))

    def _page(self, name: str, students: tuple[str, str]) -> str:
        assignment = self.assignment(name)
        comparison = last_comparison(assignment)
        pairs = comparison.ranking.pairs if comparison else []
        at = next((at for at, pair in enumerate(pairs) if pair.students == students), None)
        both = [
            each for student in students if at is not None for each in statuses(assignment, student)
        ]
        if not comparison or at is None or len(both) < len(students):
            raise Refusal(HTTPStatus.NOT_FOUND, "The last comparison does not list this pair.")
        return self.fill(
            "copies_pair", ranking=comparison.ranking, at=at, both=both, pieces=_pieces
        )


def _pieces(excerpt: Excerpt) -> Iterator[tuple[str, bool]]:
    """Its text, cut where the shared stretches begin and end."""
    done = 0
    for start, end in excerpt.spans:
        yield excerpt.text[done:start], False
        yield excerpt.text[start:end], True
        done = end
    yield excerpt.text[done:], False


ROUTES = [(r"/copies/([^/]+)", Copies), (r"/copies/([^/]+)/([^/]+)/([^/]+)", SideBySide)]
