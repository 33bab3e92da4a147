"""Giving marks and undoing them. A mark is on disk when the function returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from nbcloze import limits
from nbcloze.course.desk import Question
from nbcloze.course.rubrics import store_rubric
from nbcloze.errors import NbclozeError
from nbcloze.files import encodable
from nbcloze.gradebook.answers import Answer, Mark, read_answers, write_marks
from nbcloze.gradebook.mark_history import Action, Change, record, take_last_step
from nbcloze.gradebook.rubrics import Rubric


class UnseenChangeError(NbclozeError):
    """What was to be replaced is no longer what its sender saw."""


class InvalidEntryError(NbclozeError):
    """A score, comment or item that cannot be stored as it is."""


@dataclass(frozen=True)
class Undone:
    """The outcome of an undo."""

    restored: Sequence[Answer]
    left_alone: Sequence[Answer]  # they have changed since


def give_mark(question: Question, name: str, seen: Mapping[str, str], mark: Mark) -> list[Answer]:
    """Mark all of these answers or none. `seen` has the version of each, by its id."""
    mark = replace(mark, remark=encodable(mark.remark).replace("\r\n", "\n").strip())
    with question.course.gradebook.writing() as session:
        rubric = question.rubric(session)
        answers = read_answers(session, question.rows, seen)
        # A request that is sent again, since its reply was lost, finds nothing left to change.
        changed = [answer for answer in answers.values() if answer.mark != mark]
        if len(answers) < len(seen) or any(each.version != seen[each.id] for each in changed):
            raise UnseenChangeError("This answer or its mark has changed since you opened it.")
        if len(rubric.chosen(mark.items)) < len(mark.items):
            raise UnseenChangeError("An item that you chose has just left the rubric.")
        for answer in changed:
            _check(question, answer, mark)
        if mark.items:  # so that a later item cannot turn the way of counting round
            rubric = replace(rubric, start_at_full=rubric.counts_down)
        after = store_marks(
            session, question, rubric, name, Action.MARK, changed, [mark] * len(changed)
        )
        if mark.items:
            store_rubric(session, question.assignment, question.cell.place, rubric)
    return list((answers | after).values())


def undo(question: Question, name: str) -> Undone:
    """Take back this person's last action on the question, but no later work of anyone's."""
    with question.course.gradebook.writing() as session:
        rubric = question.rubric(session)
        changes = take_last_step(session, question.rows, name)
        ids = [state.id for state in question.states(session) if state.student in changes]
        answers = read_answers(session, question.rows, ids).values()
        intact = [each for each in answers if each.mark == changes[each.student].after]
        marks = [_earlier(changes[each.student], each, rubric) for each in intact]
        after = store_marks(session, question, rubric, name, Action.UNDO, intact, marks)
    return Undone([*after.values()], [each for each in answers if each.id not in after])


def store_marks(
    session: Session,
    question: Question,
    rubric: Rubric,
    name: str,
    action: Action,
    answers: Sequence[Answer],
    marks: Sequence[Mark],
) -> dict[str, Answer]:
    """With their history. Returns the answers as they now are, by id."""
    write_marks(session, question.rows, rubric, list(zip(answers, marks, strict=True)))
    after = read_answers(session, question.rows, [answer.id for answer in answers])
    changes = [(each, after[each.id]) for each in answers if each != after[each.id]]
    record(session, question.rows, name, action, changes)
    return after


def _earlier(change: Change, answer: Answer, rubric: Rubric) -> Mark:
    items = frozenset(item.id for item in rubric.chosen(change.before.items))
    mark = replace(change.before, items=items)
    is_outdated = change.fingerprint != answer.fingerprint or items != change.before.items
    return replace(mark, in_doubt=mark.in_doubt or (is_outdated and mark.has_score))


def _check(question: Question, answer: Answer, mark: Mark) -> None:
    """What formgrader stored past our limits may stay as it is."""
    score, points = mark.by_hand, question.rows.points
    is_kept = score == answer.mark.by_hand and mark.in_doubt == answer.mark.in_doubt
    if score is not None and not is_kept and not 0 <= score <= points:
        raise InvalidEntryError(f"A score must be a number from 0 to {points:g}.")
    if mark.remark != answer.mark.remark and len(mark.remark) > limits.COMMENT:
        raise InvalidEntryError(f"A comment may have up to {limits.COMMENT:,} characters.")
