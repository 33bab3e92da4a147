"""An assignment as the marking desk keeps it in memory: its questions and their answers' order."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy.orm import Session

from nbcloze.course.answer_order import AnswerOrder, Pile, Summary, summarise
from nbcloze.course.assignment import Assignment
from nbcloze.course.folder import Course
from nbcloze.course.graded_folder import read_transcripts
from nbcloze.course.questions import MarkedCell, Work, marked_cells
from nbcloze.course.rubrics import present_rubric
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.answers import Answer, AnswerState, QuestionRows, question_rows, read_states
from nbcloze.gradebook.claims import read_claims
from nbcloze.gradebook.excusals import read_excusals
from nbcloze.gradebook.groups import read_groups
from nbcloze.gradebook.results import read_results
from nbcloze.gradebook.rubrics import Rubric
from nbcloze.gradebook.structure import read_structure
from nbcloze.results import Place, Verdict


@dataclass(frozen=True)
class GradedWork:
    """One student's work on a question, with what the grader found."""

    work: Work | None  # None if no notebook was read, or the graded one is gone
    verdict: Verdict


@dataclass(frozen=True)
class MarkingProgress:
    """How far the marking of a question has come."""

    total: int
    unmarked: int
    markers: Sequence[str]  # who has an answer open


@dataclass(frozen=True)
class Question:
    """A cell with points that both the master and the gradebook have."""

    assignment: Assignment
    cell: MarkedCell
    rows: QuestionRows
    order: AnswerOrder

    @property
    def course(self) -> Course:
        return self.assignment.course

    def rubric(self, session: Session) -> Rubric:
        return present_rubric(session, self.assignment, self.cell, self.rows)

    def states(self, session: Session) -> list[AnswerState]:
        """An excused student's answer awaits no mark, unless a group shares it."""
        name, excluded = self.assignment.name, self.course.excluded
        if excused := set(read_excusals(session, name)):
            excused -= set(read_groups(session, name).values())
        return [
            each._replace(undecided=False) if each.student in excused else each
            for each in read_states(session, self.rows)
            if each.student not in excluded
        ]

    def progress(self) -> MarkingProgress:
        with self.course.gradebook.transaction() as session:
            states, claims = self.states(session), read_claims(session, self.rows)
        unmarked = sum(each.undecided for each in states)
        return MarkingProgress(len(states), unmarked, sorted(set(claims.values())))

    def answer_of(self, student: str) -> str:
        """The id of their answer, or of their group's."""
        with self.course.gradebook.transaction() as session:
            ids = {each.student: each.id for each in self.states(session)}
            holder = read_groups(session, self.assignment.name).get(student, "")
        if found := ids.get(student) or ids.get(holder):
            return found
        raise NbclozeError(f"{student} has no graded work in {self.assignment.name}.")

    def is_current(self, answer: Answer) -> bool:
        """Whether it was graded from the present submission, master and settings."""
        submission = self.assignment.submission(answer.student)
        if self.assignment.fingerprint_with(submission) == answer.fingerprint:
            return True
        afresh = Assignment(self.course, self.assignment.name)  # shared data may have changed
        return afresh.fingerprint_with(submission) == answer.fingerprint

    def piles(self) -> list[Pile]:
        """The first call reads every answer."""
        with self.course.gradebook.transaction() as session:
            states = self.states(session)
            return self.order.piles(states, lambda state: self._summary(session, state))

    def graded_work(self, session: Session, student: str) -> GradedWork:
        notebook, grade_id = self.cell.place
        stored = read_results(session, self.assignment.name, student).get(student)
        result = stored.result.notebooks.get(notebook) if stored else None
        verdict = result.verdicts.get(grade_id) if result else None
        if result and verdict and result.was_read:
            with suppress(FileNotFoundError, KeyError, ValueError):  # grading again mends it
                transcripts = read_transcripts(self.assignment.folder("autograded", student))
                return GradedWork(self.cell.work_in(transcripts[notebook], verdict), verdict)
        return GradedWork(None, verdict or Verdict(None))

    def _summary(self, session: Session, state: AnswerState) -> Summary:
        graded = self.graded_work(session, state.student)
        if graded.work is None:
            return Summary(state.id)
        return summarise(self.cell, state, graded.work, graded.verdict)


class Desk:
    """The questions of one assignment, for as long as its masters and settings stay the same."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self._edited = self._times()
        self._cells = marked_cells(assignment.masters)
        self._orders: dict[Place, AnswerOrder] = defaultdict(AnswerOrder)

    def is_outdated(self, course: Course) -> bool:
        return course is not self.assignment.course or self._edited != self._times()

    def questions(self) -> dict[Place, Question]:
        """In the masters' order. The gradebook gains a new cell at the next release or grading."""
        with self.assignment.course.gradebook.transaction() as session:
            rows = question_rows(read_structure(session, self.assignment.name))
        return {
            place: Question(self.assignment, cell, rows[place], self._orders[place])
            for place, cell in self._cells.items()
            if place in rows
        }

    def _times(self) -> dict[str, int]:
        files = self.assignment.course.files_in(self.assignment.folder("source"), trusted=True)
        return {name: path.stat().st_mtime_ns for name, path in files.items()}
