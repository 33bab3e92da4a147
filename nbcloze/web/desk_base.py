"""What the pages of the marking desk share: finding the question, and reading a number."""

import math
from http import HTTPStatus

from nbcloze.course.desk import Desk, Question
from nbcloze.results import Place
from nbcloze.web.cells import RENDERERS
from nbcloze.web.handlers import Handler, Refusal

QUESTION = r"/mark/([^/]+)/([^/]+)/([^/]+)"  # the assignment, the notebook and the grade id


class DeskHandler(Handler):
    """A page about the questions of one assignment."""

    def questions(self, name: str) -> dict[Place, Question]:
        desks = self.site.desks
        if name not in desks or desks[name].is_outdated(self.course):
            desks[name] = Desk(self.assignment(name))
        self.assignment_name = name
        return desks[name].questions()

    def question(self, name: str, notebook: str, grade_id: str) -> Question:
        if question := self.questions(name).get((notebook, grade_id)):
            return question
        message = f"{name} has no question {grade_id!r}. If it is new, run `nbcloze grade`."
        raise Refusal(HTTPStatus.NOT_FOUND, message)

    def desk_url(self, question: Question, *below: str, **query: object) -> str:
        return self.url("mark", question.assignment.name, *question.cell.place, *below, **query)

    def common_context(self) -> dict[str, object]:
        return super().common_context() | RENDERERS | {"desk_url": self.desk_url}


def typed_number(text: str) -> float:
    """NaN if it is none, which is refused with the range that is allowed."""
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan
