"""A small graded class with varied written answers, and the desk's commands by student."""

import shutil

import pytest

from grader_tests.batches import put, zipped
from grader_tests.courses import Workspace, block, code, small_master, tagged, text, written
from nbcloze.commands.mark import give_mark
from nbcloze.commands.open_answer import Marker, Move, open_answer
from nbcloze.course.desk import Desk
from nbcloze.gradebook.answers import Mark, read_answers
from nbcloze.gradebook.mark_history import read_history

LEAKS, TRUST = "Names the leak.", "Says the score cannot be trusted."
MODEL = f"""The test set leaks into training.

=== BEGIN MARK SCHEME ===
Accept peeking.
- 3 points: {LEAKS}
- 2 points: {TRUST}
=== END MARK SCHEME ==="""
ACTIVE = (
    '<script>window.ran = 1</script><img src=x onerror="window.ran = 1"></div></section>'
    '<svg onload="window.ran = 1"></svg><input data-key="1" id="remark"> [a](javascript:ran=1) end'
)
ODD_ID = "<img src=x onerror=ran=1> é&?#%"
ODD_FILE = "<img src=x onerror=ran=1>.svg"
ANSWERS = {
    "ann": "The test set leaks, so the score is too good.",
    "bob": "Because of leakage.",
    "cat": "because  of\nleakage.",
    "dan": "Because of leakage.",
    "eve": "It overfits.",
    "fay": "YOUR ANSWER HERE",
    "gus": "",
    ODD_ID: ACTIVE,
}


def master(model=MODEL, points=5):
    coded = tagged(code(block("print(1)")), "style", grade=True, solution=True, points=2)
    task = "Keep it tidy.\n=== BEGIN MARK SCHEME ===\n- -1: Untidy.\n=== END MARK SCHEME ==="
    return [
        *small_master()[:-1],
        text("Why must the scaler not see the test set?"),
        written("why", model, points),
        coded,
        tagged(text(task), "tidy", task=True, locked=True, points=3),
    ]


@pytest.fixture(scope="session")
def graded_class(tmp_path_factory):
    course = Workspace(tmp_path_factory.mktemp("class") / "course")
    course.write_master(master())
    work = {student: course.work(why=answer) for student, answer in ANSWERS.items()}
    work["dan"] = course.work(why=ANSWERS["dan"], squares="squares = []\nprint('other')")
    work["eve"] = course.work(why=ANSWERS["eve"], total="total = 7", style="print(2)")
    for student, answer in {"hal": "It peeks.", "ivy": "No harm."}.items():
        work[student] = course.work(why="YOUR ANSWER HERE")
        put(work[student], "numbers", text(answer))
    saved = {"output_type": "display_data", "metadata": {}, "data": {"text/html": ACTIVE}}
    work[ODD_ID]["cells"][1]["outputs"] = [saved, {"output_type": "stream", "text": "Saved!"}, 7]
    for student, notebook in work.items():
        course.submit(student, notebook)
    course.submit(ODD_ID, ACTIVE, file=ODD_FILE)
    course.submit("jon", '{"cells": [')
    course.submit("kim", zipped({"work/mine.ipynb": course.work(why="Zipped.")}), file="hw.zip")
    course.grade()
    return course


@pytest.fixture
def class_(graded_class, workspace):
    """A copy of it, to mark in."""
    shutil.copytree(graded_class.root, workspace.root, dirs_exist_ok=True)
    return workspace


class Marking:
    """One question. Each call sees the course afresh."""

    def __init__(self, course, grade_id="why", name="hw"):
        self.course, self._name, self._place = course, name, (name, grade_id)
        self._desk = Desk(course.assignment(name))

    @property
    def question(self):
        if self._desk.is_outdated(self._desk.assignment.course):
            self._desk = Desk(self.course.assignment(self._name))
        return self._desk.questions()[self._place]

    def read(self, function, *arguments):
        with self.question.course.gradebook.transaction() as session:
            return function(session, self.question.rows, *arguments)

    @property
    def rubric(self):
        return self.read(lambda session, _: self.question.rubric(session))

    def item(self, text):
        return next(item.id for item in self.rubric.items if item.text == text)

    def answer(self, student):
        return next(each for each in self.read(read_answers).values() if each.student == student)

    def open(self, student=None, move=Move.STAY, by="Ada"):
        current = self.question.answer_of(student) if student else ""
        return open_answer(self.question, Marker(by, by), current, move)

    def give(self, students, *items, by="Ada", **fields):
        answers = map(self.answer, [students] if isinstance(students, str) else students)
        mark = Mark(frozenset(map(self.item, items)), **fields)
        return give_mark(self.question, by, {each.id: each.version for each in answers}, mark)

    def history(self, student):
        entries = self.read(read_history, self.answer(student))
        return [(each.action, each.name, each.score, each.comment) for each in entries]

    def stored(self, student):
        """The score, whether it awaits staff, and the comment, as nbgrader reads them."""
        place = self._place[1], self._name, self._name, student
        with self.course.gradebook() as book:
            grade = book.find_grade(*place)
            comment = self.question.rows.comment_cell and book.find_comment(*place).manual_comment
            return grade.manual_score, grade.needs_manual_grade, comment
