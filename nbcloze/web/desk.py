"""Marking by question: the page, and the requests that its script makes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import msgspec

from nbcloze.commands.edit_rubric import add_item
from nbcloze.commands.mark import give_mark, undo
from nbcloze.commands.open_answer import Marker, Move, open_answer
from nbcloze.course.desk import Question
from nbcloze.course.questions import has_figure
from nbcloze.errors import NbclozeError
from nbcloze.files import digest
from nbcloze.gradebook.answers import Answer, Mark
from nbcloze.gradebook.mark_history import read_history
from nbcloze.web.cells import markdown_among
from nbcloze.web.desk_base import QUESTION, DeskHandler, typed_number
from nbcloze.web.handlers import in_thread

_Request = TypeVar("_Request")
_Reply = dict[str, Any]
_Id = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-zA-Z]{0,64}$")]


class DeskPage(DeskHandler):
    """The question, with an empty desk. Its script asks for an answer, which claims it."""

    async def get(self, *names: str) -> None:
        question = await in_thread(self.question, *names)
        first = self.get_query_argument("answer", "")
        if student := self.get_query_argument("student", ""):
            first = await in_thread(question.answer_of, student)
        markdown = markdown_among(question.cell.master.cells)
        self.show("desk", question=question, first=first, markdown=markdown)


class _Action(DeskHandler):
    """A request of the script's: JSON comes in, and JSON with pieces of the page goes out."""

    async def post(self, *names: str) -> None:
        self.finish(await in_thread(lambda: self.act(self.question(*names))))

    def act(self, question: Question) -> _Reply:
        raise NotImplementedError

    @property
    def marker(self) -> Marker:
        return Marker(self.person.name, digest(self.form_token.encode()))

    def read(self, kind: type[_Request]) -> _Request:
        try:
            return msgspec.convert(json.loads(self.request.body), kind)
        except (ValueError, RecursionError) as error:
            raise NbclozeError(f"The request cannot be read: {error}.") from None

    def shared(self, question: Question) -> _Reply:
        """What other staff may have changed."""
        with self.course.gradebook.transaction() as session:
            rubric = question.rubric(session)
        html = self.fill("desk_rubric", question=question, rubric=rubric)
        return {"rubric": html}

    def marked(self, question: Question, answers: Sequence[Answer]) -> _Reply:
        """The mark of the first answer, which is the one on the desk, and the versions of all."""
        answer, mark = answers[0], answers[0].mark
        with self.course.gradebook.transaction() as session:
            history = read_history(session, question.rows, answer)
        when = self.course.calendar.show
        return {
            "seen": {each.id: each.version for each in answers},
            "mark": {
                "items": sorted(mark.items),
                "by_hand": "" if mark.by_hand is None else f"{mark.by_hand:.10g}",
                "remark": mark.remark,
                "in_doubt": mark.in_doubt,
            },
            "score": answer.score,
            "undecided": answer.undecided,
            "is_automatic": answer.manual is None,
            "history": self.fill("desk_history", answer=answer, history=history, when=when),
        }


@dataclass(frozen=True)
class _Position:
    answer: _Id = ""
    move: Move = Move.STAY


class _Open(_Action):
    def act(self, question: Question) -> _Reply:
        asked = self.read(_Position)
        handed = open_answer(question, self.marker, asked.answer, asked.move)
        reply = {} if asked.move is Move.AHEAD else self.shared(question)
        reply |= {"total": handed.total, "unmarked": handed.unmarked}
        if not handed.opened:
            questions = self.questions(question.assignment.name).values()
            others = (q for q in questions if q.cell.slot.is_manual and q.cell != question.cell)
            waiting = [each for each in others if each.progress().unmarked]
            html = self.fill("desk_done", question=question, handed=handed, waiting=waiting)
            return reply | {"answer": None, "work": html, "context": ""}
        opened = handed.opened
        written = opened.graded.work.answer if opened.graded.work else ()
        markdown = markdown_among([*question.cell.master.cells, *written])
        context = {"question": question, "handed": handed, "opened": opened, "markdown": markdown}
        reply |= self.marked(question, [opened.answer, *opened.equal])
        return reply | {
            "answer": opened.answer.id,
            "other_outputs": [each.id for each in opened.other_outputs],
            "work": self.fill("desk_answer", **context),
            "context": self.fill("desk_context", has_figure=has_figure, **context),
        }


@dataclass(frozen=True)
class _Entry:
    seen: Annotated[dict[_Id, str], msgspec.Meta(min_length=1)]
    answer: _Id
    items: frozenset[str]
    by_hand: str
    remark: str
    in_doubt: bool


class _Save(_Action):
    def act(self, question: Question) -> _Reply:
        entry = self.read(_Entry)
        by_hand = typed_number(entry.by_hand) if entry.by_hand.strip() else None
        mark = Mark(entry.items, by_hand, entry.remark, entry.in_doubt)
        answers = give_mark(question, self.person.name, entry.seen, mark)
        self.site.follower.notice(question.assignment, [each.student for each in answers])
        answers.sort(key=lambda each: each.id != entry.answer)
        return self.shared(question) | self.marked(question, answers)


class _Undo(_Action):
    def act(self, question: Question) -> _Reply:
        undone = undo(question, self.person.name)
        self.site.follower.notice(question.assignment, [each.student for each in undone.restored])
        touched = [*undone.restored, *undone.left_alone]
        return {
            "answer": touched[0].id if touched else None,
            "restored": len(undone.restored),
            "left_alone": len(undone.left_alone),
        }


@dataclass(frozen=True)
class _NewItem:
    points: str
    text: str


class _AddItem(_Action):
    def act(self, question: Question) -> _Reply:
        new = self.read(_NewItem)
        item = add_item(question, typed_number(new.points), new.text)
        return self.shared(question) | {"item": item.id}


ROUTES = [
    (QUESTION, DeskPage),
    (QUESTION + "/open", _Open),
    (QUESTION + "/save", _Save),
    (QUESTION + "/undo", _Undo),
    (QUESTION + "/item", _AddItem),
]
