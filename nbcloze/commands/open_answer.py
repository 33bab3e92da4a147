"""Handing an answer to whoever is marking, with all that they need to see."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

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
    AHEAD = auto()  # stay, but reserve the next unmarked one so that it shows at once
    FORWARD = auto()
    BACK = auto()


_IN_ORDER = (Move.FORWARD, Move.BACK)  # whether marked or not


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
    """`current` is an answer's id. With none, the move is from the start."""
    while True:
        piles = question.piles()  # it may take long, so nobody is kept out meanwhile
        places = {state.id: at for at, pile in enumerate(piles) for state in pile}
        if current not in places and not (piles and move in _IN_ORDER):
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
            wanted = [current if move is Move.AHEAD else "", answer.id if answer else ""]
            free = [key for key in wanted if key and places[key] not in taken]
            write_claim(session, question.rows, marker.browser, marker.name, free)
        opened = None
        if at is not None and answer:
            opened = _opened(question, answer, pile, taken.get(at, ""))
        unmarked = sum(state.undecided for each in piles for state in each)
        if move is Move.AHEAD:  # as it will be when this answer is shown
            unmarked -= sum(state.undecided for state in piles[places[current]])
        others = sorted(set(claims.values()))
        return Handed(opened, (at or 0) + 1, len(piles), len(places), unmarked, others)


def _destination(
    piles: Sequence[Pile], at: int | None, current: str, move: Move, taken: dict[int, str]
) -> int | None:
    if at is None and move in _IN_ORDER:
        return 0 if move is Move.FORWARD else len(piles) - 1
    if at is None:
        return next_unmarked(piles, 0, taken)
    if move is Move.AHEAD:
        following = next_unmarked(piles, at + 1, taken)
        return None if following == at else following
    if move is Move.UNMARKED:
        is_skipped = any(each.id == current and each.undecided for each in piles[at])
        return next_unmarked(piles, at + 1 if is_skipped else at, taken)
    step = {Move.STAY: 0, Move.FORWARD: 1, Move.BACK: -1}[move]
    return (at + step) % len(piles)


def _first(pile: Sequence[Answer], current: str, move: Move) -> Answer | None:
    if move is Move.STAY:
        return next((each for each in pile if each.id == current), None)
    unmarked = [each for each in pile if each.undecided]
    return next(iter((unmarked or pile) if move in _IN_ORDER else unmarked), None)


def _opened(
    question: Question, answer: Answer, pile: Sequence[Answer], open_with: str
) -> OpenAnswer:
    assignment, student, summaries = question.assignment, answer.student, question.order.summaries
    others = [each for each in pile if each.id != answer.id]
    equal = [each for each in others if each.mark == answer.mark]
    own_outputs = summaries[answer.id].outputs
    with question.course.gradebook.transaction() as session:
        holders = list(read_groups(session, assignment.name).values())
        graded = question.graded_work(session, student)
        students = read_students(session, student)
    return OpenAnswer(
        answer=answer,
        graded=graded,
        student=students.get(student, Student(student)),
        group_size=1 + holders.count(student),
        is_current=question.is_current(answer),
        equal=equal,
        other_outputs=[e for e in equal if summaries[e.id].outputs != own_outputs],
        marked_otherwise=[e for e in others if e.mark != answer.mark and not e.undecided],
        open_with=open_with,
    )
