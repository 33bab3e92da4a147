"""How the class did: a section for each assignment, on the server's page or in a file.

The file needs no network and no scripts. It has no links either: Jupyter shows it in a sandbox,
and refuses whatever that asks for. A student's name opens a card in the file instead.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median

from nbcloze.render.markdown import render_markdown
from nbcloze.render.report_model import AssignmentReport, Mistake, QuestionSummary, StudentRow
from nbcloze.render.templating import render

_BANDS = 10
_USUAL_STATES = ("graded", "awaiting marks", "out of date", "held", "absent")
_LOW_SHARE = 0.5


@dataclass(frozen=True)
class Average:
    """The mean and median of some scores."""

    scores: Sequence[float]

    @property
    def mean(self) -> float:
        return fmean(self.scores)

    @property
    def median(self) -> float:
        return median(self.scores)


class ReportSection:
    """An assignment's report, sorted and counted as `report_section.html.j2` shows it."""

    markdown = staticmethod(render_markdown)

    def __init__(self, report: AssignmentReport, number: int = 0) -> None:
        self.report = report
        self.students = {each.id: each for each in report.students}
        self.card_ids = {key: f"student-{number}-{at}" for at, key in enumerate(self.students)}
        scores = [(each.state, each.score) for each in report.students if each.score is not None]
        self.so_far = Average([score for _, score in scores])
        self.final = Average([score for state, score in scores if state == "graded"])

    @property
    def states(self) -> dict[str, int]:
        counts = Counter(student.state for student in self.report.students)
        return dict.fromkeys(_USUAL_STATES, 0) | counts

    @property
    def bands(self) -> list[int]:
        """Students in each tenth of the points. Full marks join the last."""
        bands = Counter(_band(score, self.report.points) for score in self.so_far.scores)
        return [bands[band] for band in range(_BANDS)]

    @cached_property
    def most_missed(self) -> list[QuestionSummary]:
        """By the number of students, since a share of a few marked answers says little."""
        missed = (question for question in self.report.questions if question.missed)
        return sorted(missed, key=lambda each: (-each.missed, each.mean / each.points))

    @property
    def struggling(self) -> list[StudentRow]:
        """The lowest first."""
        low = (s for s in self.report.students if s.share is not None and s.share < _LOW_SHARE)
        return sorted(low, key=lambda student: student.share or 0)

    @property
    def absent(self) -> list[StudentRow]:
        return [student for student in self.report.students if student.state == "absent"]

    @property
    def waiting_for_staff(self) -> list[StudentRow]:
        students = self.report.students
        return [each for each in students if each.attention and each.state != "excused"]

    @cached_property
    def mistakes(self) -> dict[tuple[str, str], list[Mistake]]:
        """By student and question's column."""
        mistakes = defaultdict(list)
        for question in self.report.questions:
            for answer in question.wrong_answers:
                for student in answer.students:
                    mistakes[student, question.column].append(answer.mistake)
        return mistakes


def render_report(course: str, assignments: Sequence[AssignmentReport]) -> str:
    sections = [ReportSection(each, number) for number, each in enumerate(assignments)]
    return render("report", course=course, sections=sections)


def _band(score: float, points: float) -> int:
    # Rounded first, so that float error cannot drop a score on an edge into the band below.
    band = int(round(_BANDS * score / points, 6)) if points else 0
    return min(max(band, 0), _BANDS - 1)
