"""What a feedback page and the class report show. Nothing secret may enter these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from nbcloze.results import Miss


class Outcome(StrEnum):
    """How a cell or a part went, in the words that students read."""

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
class CellScore:
    """The result of a cell that carries points."""

    score: float
    points: float
    outcome: Outcome
    misses: Sequence[Miss] = ()
    by_staff: bool = False
    marked_alone: bool = False
    task: str = ""  # what the points are for
    wrote: str = ""  # the student's own lines in it

    @property
    def is_missed(self) -> bool:
        return self.outcome not in (Outcome.PASSED, Outcome.AWAITING)


@dataclass(frozen=True)
class PartScore:
    """A row in the table at the top of a page."""

    name: str
    first_cell: int  # index into Page.cells
    score: float
    points: float
    outcome: Outcome
    marked_alone: bool = False
    first_miss: int | None = None  # index into Page.cells
    awaiting: float = 0  # points that staff have yet to decide


@dataclass(frozen=True)
class Cell:
    """A cell of the notebook on a page."""

    kind: str  # "code", "markdown" or "raw"
    source: str
    outputs: Sequence[Mapping[str, Any]] = ()  # as in nbformat, with text joined into strings
    attachments: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    by_student: bool = False  # an answer, or a cell that the student added or changed
    mark: CellScore | None = None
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
    parts: Sequence[PartScore]
    cells: Sequence[Cell]
    penalty: float = 0
    penalty_reason: str = ""
    repairs: Sequence[str] = ()
    held: str = ""  # why staff must look at this work before it has a score
