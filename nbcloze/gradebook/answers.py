"""The marks of one question across the class.

A mark is nbgrader's score and comment, which formgrader may change at any time. We add only which
rubric items gave them, so a score that differs from the items' counts as set by hand.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.orm import Session

from nbcloze.files import digest
from nbcloze.gradebook.accepted_holds import read_accepted
from nbcloze.gradebook.results import read_results
from nbcloze.gradebook.rubrics import Rubric
from nbcloze.gradebook.structure import Structure
from nbcloze.gradebook.tables import (
    GROUP_COPY,
    RESULT,
    RUBRIC_MARK,
    TEST_COMMENT,
    write_cell_rows,
    write_rows,
)
from nbcloze.results import Place

_GRADE, _COMMENT = api.Grade.__table__, api.Comment.__table__
_NOTEBOOK, _SUBMISSION = api.SubmittedNotebook.__table__, api.SubmittedAssignment.__table__
_IDS_IN_A_QUERY = 500


@dataclass(frozen=True)
class QuestionRows:
    """Where the gradebook keeps the marks of one cell with points."""

    assignment: str
    place: Place
    points: float
    grade_cell: str
    comment_cell: str | None  # None for a test

    @property
    def scope(self) -> dict[str, str]:
        return {"assignment": self.assignment, "notebook": self.place[0], "cell": self.place[1]}


@dataclass(frozen=True)
class Mark:
    """What staff have entered for one answer."""

    items: frozenset[str] = frozenset()
    by_hand: float | None = None  # a score that stands whatever the items come to
    remark: str = ""  # the comment, apart from the items' lines
    in_doubt: bool = False  # the work or the points have changed since

    @property
    def has_score(self) -> bool:
        return bool(self.items) or self.by_hand is not None


class AnswerState(NamedTuple):
    """The little that is read of every answer in the class at each step."""

    id: str  # of its row of grades
    student: str
    fingerprint: str
    auto: float | None
    undecided: bool


@dataclass(frozen=True)
class Answer:
    """One submission's row for one question, with its mark."""

    id: str
    student: str
    fingerprint: str
    auto: float | None
    undecided: bool
    manual: float | None
    extra: float | None
    comment: str
    comment_id: str | None
    mark: Mark

    @property
    def score(self) -> float | None:
        """Without extra credit."""
        return self.auto if self.manual is None else self.manual

    @property
    def version(self) -> str:
        """It changes with the mark, and whenever the work is graded anew."""
        seen = self.fingerprint, self.auto, self.undecided, self.manual, self.comment
        return digest(repr(seen).encode(errors="replace"))[:12]


def question_rows(structure: Structure) -> dict[Place, QuestionRows]:
    comments = {(c.notebook, c.name): c.id for c in structure.cells if c.takes_comment}
    graded = {(c.notebook, c.name): c for c in structure.cells if c.points is not None}
    return {
        at: QuestionRows(structure.assignment, at, cell.points or 0, cell.id, comments.get(at))
        for at, cell in graded.items()
    }


def read_states(session: Session, question: QuestionRows) -> list[AnswerState]:
    return [AnswerState._make(row) for row in session.execute(_select_states(question)).all()]


def read_answers(
    session: Session, question: QuestionRows, ids: Collection[str] | None = None
) -> dict[str, Answer]:
    """By id: all of them, or those of `ids` that exist."""
    query = _select_answers(question)
    if ids is not None and len(ids) <= _IDS_IN_A_QUERY:
        query = query.where(_GRADE.c.id.in_(ids))
    found = {row.id: row for row in session.execute(query)}
    return {key: _answer(found[key]) for key in (found if ids is None else ids) if key in found}


def count_uses(session: Session, question: QuestionRows) -> Counter[str]:
    """How many answers have each rubric item."""
    answers = read_answers(session, question).values()
    return Counter(item for answer in answers for item in answer.mark.items)


def read_applied(session: Session, question: QuestionRows) -> set[str]:
    """The items that answers have, or had when their marks were set aside or changed elsewhere."""
    query = sql.select(RUBRIC_MARK.c["items"]).filter_by(**question.scope).distinct()
    return {item for ids in session.scalars(query) for item in ids.split()}


def score_of(question: QuestionRows, rubric: Rubric, answer: Answer, mark: Mark) -> float | None:
    """Items add to a test's automatic score, or else to 0 or to full marks."""
    if mark.by_hand is not None or not mark.items:
        return mark.by_hand
    if question.comment_cell is None:
        start = answer.auto or 0
    else:
        start = question.points if rubric.counts_down else 0
    total = start + sum(item.points for item in rubric.chosen(mark.items))
    return round(min(max(total, 0.0), question.points), 4)


def write_marks(
    session: Session, question: QuestionRows, rubric: Rubric, marks: Sequence[tuple[Answer, Mark]]
) -> None:
    grades, comments, ours = [], [], {}
    for answer, mark in marks:
        score = score_of(question, rubric, answer, mark)
        listing = "\n".join(item.line for item in rubric.chosen(mark.items))
        text = "\n\n".join(filter(None, (listing, mark.remark)))
        undecided = mark.in_doubt or (score is None and _needs_staff(session, question, answer))
        grades.append({"key": answer.id, "manual_score": score, "needs_manual_grade": undecided})
        if question.comment_cell:
            comments.append({"key": answer.comment_id, "manual_comment": text or None})
        else:
            row = {question.place: {"text": text} if text else None}
            write_cell_rows(session, TEST_COMMENT, question.assignment, answer.student, row)
        of_items = score if mark.by_hand is None else None
        own = {"items": " ".join(sorted(mark.items)), "listing": listing, "score": of_items}
        ours[answer.student] = own if mark.items else None
    for table, rows in ((_GRADE, grades), (_COMMENT, comments)):
        if rows:
            session.execute(sql.update(table).where(table.c.id == sql.bindparam("key")), rows)
    write_rows(session, RUBRIC_MARK, ours, **question.scope)


def _needs_staff(session: Session, question: QuestionRows, answer: Answer) -> bool:
    """With no mark: whether it has no automatic score, or is held."""
    if answer.auto is None:
        return True
    whose = question.assignment, answer.student
    verdict = read_results(session, *whose)[answer.student].result.verdicts.get(question.place)
    accepted = read_accepted(session, *whose).get(answer.student, ())
    return bool(verdict and verdict.holds) and question.place not in accepted


def _select_states(question: QuestionRows) -> sql.Select[Any]:
    """Of the work that nbcloze has graded. A copy of a group's scores is no answer."""
    grade, student = _GRADE.c, _SUBMISSION.c.student_id
    of_result = RESULT.c.assignment == question.assignment, RESULT.c.student == student
    copies = sql.select(GROUP_COPY.c.student).filter_by(assignment=question.assignment)
    columns = grade.id, student, RESULT.c.fingerprint, grade.auto_score, grade.needs_manual_grade
    return (
        sql.select(*columns)
        .select_from(_GRADE)
        .join(_NOTEBOOK, _NOTEBOOK.c.id == grade.notebook_id)
        .join(_SUBMISSION, _SUBMISSION.c.id == _NOTEBOOK.c.assignment_id)
        .join(RESULT, sql.and_(*of_result))
        .where(grade.cell_id == question.grade_cell, student.not_in(copies))
        .order_by(student)
    )


def _select_answers(question: QuestionRows) -> sql.Select[Any]:
    def own_row(table: sql.Table) -> Iterator[sql.ColumnElement[bool]]:
        yield from (table.c[key] == value for key, value in question.scope.items())
        yield table.c.student == _SUBMISSION.c.student_id

    comment, ours = _COMMENT.c, RUBRIC_MARK.c
    of_comment = comment.cell_id == question.comment_cell, comment.notebook_id == _NOTEBOOK.c.id
    text = comment.manual_comment if question.comment_cell else TEST_COMMENT.c.text
    return (
        _select_states(question)
        .add_columns(_GRADE.c.manual_score, _GRADE.c.extra_credit)
        .add_columns(text.label("comment"), comment.id.label("comment_id"))
        .add_columns(ours["items"].label("item_ids"), ours.listing, ours.score)
        .outerjoin(_COMMENT, sql.and_(*of_comment))
        .outerjoin(TEST_COMMENT, sql.and_(*own_row(TEST_COMMENT)))
        .outerjoin(RUBRIC_MARK, sql.and_(*own_row(RUBRIC_MARK)))
    )


def _answer(row: Any) -> Answer:
    return Answer(
        id=row.id,
        student=row.student_id,
        fingerprint=row.fingerprint,
        auto=row.auto_score,
        undecided=row.needs_manual_grade,
        manual=row.manual_score,
        extra=row.extra_credit,
        comment=row.comment or "",
        comment_id=row.comment_id,
        mark=_mark(row),
    )


def _mark(row: Any) -> Mark:
    score, comment = row.manual_score, (row.comment or "").strip()
    in_doubt = row.needs_manual_grade and (score is not None or bool(row.extra_credit))
    lines, listed = comment.split("\n"), set((row.listing or "").split("\n")) - {""}
    is_of_items = score == row.score
    # Whoever changed the score in formgrader and also took the items' lines out meant to be rid
    # of the items.
    if score is None or not (is_of_items or listed.intersection(lines)):
        return Mark(by_hand=score, remark=comment, in_doubt=in_doubt)
    remark = "\n".join(line for line in lines if line not in listed).strip()
    return Mark(frozenset(row.item_ids.split()), None if is_of_items else score, remark, in_doubt)
