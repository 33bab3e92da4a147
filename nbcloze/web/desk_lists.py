"""The desk's lists: an assignment's questions, and a question's answers."""

from collections import defaultdict

from nbcloze.course.desk import Question
from nbcloze.gradebook.answers import Answer, read_answers
from nbcloze.gradebook.mark_history import is_unrecorded, read_latest
from nbcloze.gradebook.students import read_students
from nbcloze.web.desk_base import QUESTION, DeskHandler
from nbcloze.web.handlers import in_thread


class Questions(DeskHandler):
    """Each question, with how much of it is marked."""

    async def get(self, name: str) -> None:
        questions = await in_thread(self.questions, name)
        rows = await in_thread(lambda: [(each, each.progress()) for each in questions.values()])
        self.show("desk_questions", rows=rows)


class Answers(DeskHandler):
    """All answers to a question with their marks, or those that have one rubric item."""

    async def get(self, *names: str) -> None:
        self.finish(await in_thread(lambda: self._page(self.question(*names))))

    def _page(self, question: Question) -> str:
        piles = question.piles()
        with self.course.gradebook.transaction() as session:
            answers = read_answers(session, question.rows)
            latest = read_latest(session, question.rows)
            students = read_students(session)
            item = question.rubric(session).chosen([self.get_query_argument("item", "")])
        rows: dict[object, list[Answer]] = defaultdict(list)  # equal answers with equal marks
        for at, pile in enumerate(piles):
            for answer in filter(None, (answers.get(state.id) for state in pile)):
                if not item or item[0].id in answer.mark.items:
                    rows[at, answer.mark].append(answer)
        markers = {
            answer.id: latest[answer.student].name
            for answer in answers.values()
            if answer.student in latest and not is_unrecorded(answer, latest[answer.student])
        }
        return self.fill(
            "desk_answers",
            question=question,
            rows=rows.values(),
            item=item[0] if item else None,
            markers=markers,
            students=students,
        )


ROUTES = [(r"/mark/([^/]+)", Questions), (QUESTION + "/answers", Answers)]
