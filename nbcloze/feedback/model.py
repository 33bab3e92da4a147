"""What a feedback page and the class report show. Nothing secret may enter these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from nbcloze.marking.verdicts import Miss


class Outcome(StrEnum):
    PASSED = "passed"
    PARTLY = "partly right"
    WRONG = "wrong"
    NOT_ATTEMPTED = "not attempted"
    AWAITING = "awaiting marking"


def combined(outcomes: Iterable[Outcome]) -> Outcome:
    """The outcome of a part, from those of its cells."""
    kinds = set(outcomes)
    if Outcome.AWAITING in kinds:
        return Outcome.AWAITING
    if len(kinds) == 1:
        return kinds.pop()
    return Outcome.PARTLY if kinds & {Outcome.PASSED, Outcome.PARTLY} else Outcome.WRONG


@dataclass(frozen=True)
class Mark:
    """The result of a cell that carries points."""

    score: float
    points: float
    outcome: Outcome
    misses: Sequence[Miss] = ()
    by_staff: bool = False


@dataclass(frozen=True)
class Part:
    name: str
    first_cell: int  # index into Page.cells
    score: float
    points: float
    outcome: Outcome
    marked_alone: bool = False


@dataclass(frozen=True)
class Cell:
    kind: str  # "code", "markdown" or "raw"
    source: str
    outputs: Sequence[Mapping[str, Any]] = ()  # as in nbformat, with text joined into strings
    attachments: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    by_student: bool = False  # an answer, or a cell that the student added or changed
    mark: Mark | None = None
    comment: str = ""  # from staff; Markdown
    notes: Sequence[str] = ()  # from the grader; plain text


@dataclass(frozen=True)
class Page:
    """One student's feedback on one notebook."""

    assignment: str
    notebook: str
    student: str
    score: float  # after the penalty
    points: float
    parts: Sequence[Part]
    cells: Sequence[Cell]
    penalty: float = 0
    penalty_reason: str = ""
    repairs: Sequence[str] = ()
    held: str = ""  # why staff must look at this work before it has a score


@dataclass(frozen=True)
class StudentRow:
    id: str
    name: str
    state: str  # "graded", "absent", "out of date", "held" or "awaiting marks"
    score: float | None  # so far, unless the state is "graded"
    attention: Sequence[str]  # why staff should look
    pages: Mapping[str, str]  # notebook name to relative URL


@dataclass(frozen=True)
class PartSummary:
    name: str
    outcomes: Mapping[Outcome, int]


@dataclass(frozen=True)
class AnswerGroup:
    text: str  # empty when the blank was left unfilled
    students: int
    full_marks: int  # how many of them lost nothing on this question
    known: str = ""  # "right" or "wrong" when the master declares this answer


@dataclass(frozen=True)
class BlankSummary:
    part: str
    line: str  # as released, with this blank as `___`
    answers: Sequence[AnswerGroup]  # commonest first


@dataclass(frozen=True)
class AssignmentReport:
    name: str
    points: float
    students: Sequence[StudentRow]
    parts: Sequence[PartSummary]
    blanks: Sequence[BlankSummary]
