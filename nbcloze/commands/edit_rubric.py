"""Changing a question's rubric, and with it every answer that has the changed item.

Each change takes the version of the rubric that was `seen`, and returns whose answers it reached.
"""

import math
import secrets
from collections.abc import Callable
from dataclasses import replace

from nbcloze import limits
from nbcloze.commands.mark import InvalidEntryError, UnseenChangeError, store_marks
from nbcloze.course.desk import Question
from nbcloze.course.rubrics import store_rubric
from nbcloze.files import encodable
from nbcloze.gradebook.answers import Mark, read_answers
from nbcloze.gradebook.mark_history import Action
from nbcloze.gradebook.rubrics import Item, Rubric


def add_item(question: Question, points: float, text: str) -> Item:
    """If the rubric has such an item already, that one is returned."""
    new = _checked(Item(secrets.token_hex(4), points, text))
    with question.course.gradebook.writing() as session:
        rubric = question.rubric(session)
        for item in rubric.items:
            if item.line == new.line:
                return item
        if len(rubric.items) >= limits.RUBRIC_ITEMS:
            raise InvalidEntryError(f"A rubric may have up to {limits.RUBRIC_ITEMS} items.")
        longer = replace(rubric, items=(*rubric.items, new))
        store_rubric(session, question.assignment, question.cell.place, longer)
    return new


def change_item(
    question: Question, name: str, seen: str, key: str, points: float, text: str
) -> list[str]:
    def changed(item: Item) -> Item:
        return _checked(replace(item, points=points, text=text)) if item.id == key else item

    return _edit(
        question, name, seen, lambda old: replace(old, items=tuple(map(changed, old.items)))
    )


def delete_item(question: Question, name: str, seen: str, key: str) -> list[str]:
    """An answer that is left with no item awaits marking again."""

    def without(old: Rubric) -> Rubric:
        items = tuple(item for item in old.items if item.id != key)
        of_master = (item.id for item in old.chosen([key]) if item.from_master)
        return replace(old, items=items, deleted=(*old.deleted, *of_master))

    return _edit(question, name, seen, without)


def set_start(question: Question, name: str, seen: str, *, at_full: bool) -> list[str]:
    return _edit(question, name, seen, lambda old: replace(old, start_at_full=at_full))


def _edit(question: Question, name: str, seen: str, edit: Callable[[Rubric], Rubric]) -> list[str]:
    with question.course.gradebook.writing() as session:
        old = question.rubric(session)
        if old.version != seen:
            raise UnseenChangeError(
                "Someone has changed this rubric since you opened it, so nothing was stored."
            )
        new = edit(old)
        untouched = new.items if old.counts_down == new.counts_down else ()
        ids = {item.id for item in old.items if item not in untouched}
        answers = [a for a in read_answers(session, question.rows).values() if a.mark.items & ids]
        marks = [_under(new, answer.mark) for answer in answers]
        store_marks(session, question, new, name, Action.RUBRIC, answers, marks)
        store_rubric(session, question.assignment, question.cell.place, new)
    return [answer.student for answer in answers]


def _under(rubric: Rubric, mark: Mark) -> Mark:
    mark = replace(mark, items=frozenset(item.id for item in rubric.chosen(mark.items)))
    return replace(mark, in_doubt=mark.in_doubt and mark.has_score)


def _checked(item: Item) -> Item:
    text = " ".join(encodable(item.text).split())
    if not 0 < len(text) <= limits.RUBRIC_ITEM:
        raise InvalidEntryError(f"An item needs a text of up to {limits.RUBRIC_ITEM:,} characters.")
    if not math.isfinite(item.points):
        raise InvalidEntryError("An item's points must be a number, such as 1 or -0.5.")
    return replace(item, points=round(item.points, 4), text=text)
