"""What the class report shows. It is for staff, and may hold solutions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nbcloze.render.model import Outcome


@dataclass(frozen=True)
class StudentRow:
    """One student in the report."""

    id: str
    name: str
    state: str  # a value of `course.status.State`
    score: float | None  # so far, unless the state is "graded"
    out_of: float = 0  # the points of their questions that have a score
    attention: Sequence[str] = ()  # what staff must look at
    feedback: str = ""  # the folder of their pages

    @property
    def share(self) -> float | None:
        """Of the points that are decided, so that an unmarked answer counts against nobody."""
        return self.score / self.out_of if self.score is not None and self.out_of else None


@dataclass(frozen=True)
class Mistake:
    """One way of losing points in a question."""

    summary: str = ""  # what happened, or what staff said; plain text
    code: str = ""  # what was typed
    line: str = ""  # for a blank: its line, with `___` in the place of `code`
    hint: str = ""  # the master's, in Markdown
    is_example: bool = False  # the students have the summary in common, but not the code


@dataclass(frozen=True)
class WrongAnswer:
    """A mistake, and the students who made it."""

    mistake: Mistake
    students: Sequence[str]


@dataclass(frozen=True)
class QuestionSummary:
    """How the class did in one cell with points, which is one column of the export."""

    column: str
    title: str
    points: float
    scores: Mapping[str, float]  # by student, of those who have one
    wrong_answers: Sequence[WrongAnswer]  # commonest first
    undecided: int = 0  # students whose answer awaits staff

    @property
    def missed(self) -> int:
        return sum(score < self.points for score in self.scores.values())

    @property
    def mean(self) -> float:
        return sum(self.scores.values()) / len(self.scores) if self.scores else 0


@dataclass(frozen=True)
class PartSummary:
    """How many students had each outcome in one part."""

    name: str
    outcomes: Mapping[Outcome, int]


@dataclass(frozen=True)
class AnswerGroup:
    """The students who put the same code in a blank."""

    text: str  # empty when the blank was left unfilled
    students: int
    full_marks: int  # how many of them lost nothing on this question
    known: str = ""  # "right" or "wrong" when the master declares this answer


@dataclass(frozen=True)
class BlankSummary:
    """What the class put in one blank."""

    part: str
    line: str  # as released, with this blank as `___`
    answers: Sequence[AnswerGroup]  # commonest first


@dataclass(frozen=True)
class AssignmentReport:
    """One assignment's section of the report."""

    name: str
    points: float
    students: Sequence[StudentRow]
    questions: Sequence[QuestionSummary] = ()  # in the master's order
    parts: Sequence[PartSummary] = ()
    blanks: Sequence[BlankSummary] = ()
