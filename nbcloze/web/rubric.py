"""The page on which a question's rubric is changed."""

from nbcloze.commands.edit_rubric import add_item, change_item, delete_item, set_start
from nbcloze.course.desk import Question
from nbcloze.course.rubrics import masters_items
from nbcloze.gradebook.answers import count_uses
from nbcloze.web.desk_base import QUESTION, DeskHandler, typed_number
from nbcloze.web.handlers import in_thread


class RubricPage(DeskHandler):
    """Each item has a form of its own. `?answer=` is the one to go back to."""

    async def get(self, *names: str) -> None:
        self.finish(await in_thread(lambda: self._page(self.question(*names))))

    async def post(self, *names: str) -> None:
        question = await in_thread(self.question, *names)
        students = await in_thread(self._edit, question)
        self.site.follower.notice(question.assignment, students)
        answer = self.get_query_argument("answer", None)
        self.go_to(self.desk_url(question, "rubric", answer=answer, changed=len(students)))

    def _page(self, question: Question) -> str:
        with self.course.gradebook.transaction() as session:
            rubric, uses = question.rubric(session), count_uses(session, question.rows)
        changed = self.get_query_argument("changed", "")
        return self.fill(
            "rubric",
            question=question,
            rubric=rubric,
            uses=uses,
            in_master=masters_items(question.cell),
            answer=self.get_query_argument("answer", None),
            changed=int(changed) if changed.isdecimal() else None,
        )

    def _edit(self, question: Question) -> list[str]:
        field = self.get_body_argument
        edit = question, self.person.name, field("seen")
        if field("action") == "start":
            return set_start(*edit, at_full=field("start") == "full")
        if field("action") == "delete":
            return delete_item(*edit, field("item"))
        points, text = typed_number(field("points")), field("text")
        if field("action") == "change":
            return change_item(*edit, field("item"), points, text)
        add_item(question, points, text)
        return []


ROUTES = [(QUESTION + "/rubric", RubricPage)]
