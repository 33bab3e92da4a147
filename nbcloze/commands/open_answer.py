"""Handing an answer to whoever is marking, with all that they need to see."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from sqlalchemy.orm import Session

from nbcloze.course.answer_order import Pile, next_unmarked
from nbcloze.course.desk import GradedWork, Question
from nbcloze.gradebook.answers import Answer, read_answers
from nbcloze.gradebook.claims import read_claims, write_claim
from nbcloze.gradebook.groups import read_groups
from nbcloze.gradebook.students import Student, read_students


class Move(StrEnum):
    """Where to go from the present answer."""

    STAY = auto()
    UNMARKED = auto()
    FORWARD = auto()
    BACK = auto()


@dataclass(frozen=True)
class Marker:
    """One browser of one member of staff."""

    name: str
    browser: str


@dataclass(frozen=True)
class OpenAnswer:
    """An answer on the desk."""

    answer: Answer
    graded: GradedWork
    student: Student
    group_size: int
    is_current: bool  # or else the submission or the master has changed since it was graded
    equal: Sequence[Answer]  # the others that say the same, and have the same mark so far
    other_outputs: Sequence[Answer]  # those of them whose figures or numbers differ
    marked_otherwise: Sequence[Answer]  # those that say the same, but have another mark
    open_with: str  # who else has it open


@dataclass(frozen=True)
class Handed:
    """What a move leads to."""

    opened: OpenAnswer | None  # None if nothing is left
    position: int  # among the different answers, from 1
    different: int
    total: int
    unmarked: int
    others: Sequence[str]  # who else is marking


def open_answer(question: Question, marker: Marker, current: str, move: Move) -> Handed:
    """`current` is an answer's id. If there is no such answer, an unmarked one is handed out."""
    while True:
        piles = question.piles()  # it may take long, so nobody is kept out meanwhile
        places = {state.id: at for at, pile in enumerate(piles) for state in pile}
        if current not in places:
            move = Move.UNMARKED
        with question.course.gradebook.writing() as session:
            claims = read_claims(session, question.rows, but=marker.browser)
            taken = {places[key]: name for key, name in claims.items() if key in places}
            at = _destination(piles, places.get(current), current, move, taken)
            ids = [] if at is None else [state.id for state in piles[at]]
            pile = list(read_answers(session, question.rows, ids).values())
            answer = _first(pile, current, move)
            if at is not None and answer is None:
                continue  # it was marked in the meantime
            claimed = answer.id if answer and at not in taken else None
            write_claim(session, question.rows, marker.browser, marker.name, claimed)
        others = sorted(set(claims.values()))
        counts = len(piles), len(places), sum(each.undecided for pile in piles for each in pile)
        if at is None or answer is None:
            return Handed(None, 0, *counts, others)
        with question.course.gradebook.transaction() as session:
            opened = _opened(session, question, answer, pile, taken.get(at, ""))
        return Handed(opened, at + 1, *counts, others)


def keep_claim(question: Question, marker: Marker, answer: str) -> None:
    """Renew it, unless it ran out and someone else has the answer now."""
    with question.course.gradebook.writing() as session:
        is_taken = answer in read_claims(session, question.rows, but=marker.browser)
        write_claim(
            session, question.rows, marker.browser, marker.name, None if is_taken else answer
        )


def _destination(
    piles: Sequence[Pile], at: int | None, current: str, move: Move, taken: dict[int, str]
) -> int | None:
    if at is None:
        return next_unmarked(piles, 0, taken)
    if move is Move.UNMARKED:
        is_skipped = any(each.id == current and each.undecided for each in piles[at])
        return next_unmarked(piles, at + 1 if is_skipped else at, taken)
    step = {Move.STAY: 0, Move.FORWARD: 1, Move.BACK: -1}[move]
    return (at + step) % len(piles)


def _first(pile: Sequence[Answer], current: str, move: Move) -> Answer | None:
    if move is Move.STAY:
        return next((each for each in pile if each.id == current), None)
    unmarked = [each for each in pile if each.undecided]
    return next(iter(unmarked if move is Move.UNMARKED else unmarked or pile), None)


def _opened(
    session: Session, question: Question, answer: Answer, pile: Sequence[Answer], open_with: str
) -> OpenAnswer:
    assignment, student, summaries = question.assignment, answer.student, question.order.summaries
    others = [each for each in pile if each.id != answer.id]
    equal = [each for each in others if each.mark == answer.mark]
    own_outputs = summaries[answer.id].outputs
    holders = list(read_groups(session, assignment.name).values())
    return OpenAnswer(
        answer=answer,
        graded=question.graded_work(session, student),
        student=read_students(session, student).get(student, Student(student)),
        group_size=1 + holders.count(student),
        is_current=question.is_current(answer),
        equal=equal,
        other_outputs=[e for e in equal if summaries[e.id].outputs != own_outputs],
        marked_otherwise=[e for e in others if e.mark != answer.mark and not e.undecided],
        open_with=open_with,
    )
