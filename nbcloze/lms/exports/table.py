"""The export for staff: a row for each student and assignment, a column for each question."""

from collections.abc import Iterator, Sequence

from nbcloze.course.status import StudentStatus
from nbcloze.lms.exports.totals import Exported
from nbcloze.lms.sheets import Sheet, new_sheet
from nbcloze.results import Place

_WHO = ("assignment", "student_id", "last_name", "first_name", "email", "lms_user_id")
_TOTAL = ("state", "score", "max_score", "score_so_far", "late_penalty", "handed_in")


def question_table(everyone: Sequence[StudentStatus], report: Exported) -> Sheet:
    questions = list(dict.fromkeys(_questions(everyone)))
    header = [*_WHO, *_TOTAL, *map("/".join, questions), "comments", "notes"]
    return new_sheet([header, *(_row(each, questions, report) for each in everyone)])


def _questions(everyone: Sequence[StudentStatus]) -> Iterator[Place]:
    """A result has them in the master's order, which the gradebook does not keep."""
    for each in everyone:
        if each.result and each.is_current:
            yield from each.result.verdicts
    for structure in {each.assignment.name: each.structure for each in everyone}.values():
        yield from ((c.notebook, c.name) for c in structure.cells if c.points is not None)


def _row(each: StudentStatus, questions: list[Place], report: Exported) -> list[str | float | None]:
    student, calendar = each.student, each.assignment.course.calendar
    details = student.last_name, student.first_name, student.email, student.lms_user_id
    marks = each.counted_marks
    comments = marks.comments if marks else {}
    return [
        each.assignment.name,
        student.id,
        *details,
        each.state,
        report.take(each),
        each.points,
        each.score_so_far,
        each.penalty.total if marks and not each.held else None,
        calendar.show(each.handed_in) if each.handed_in else None,
        *map(each.question_scores.get, questions),
        "\n".join(f"{name}: {text}" for (_, name), text in sorted(comments.items())),
        "\n".join((*each.attention, *each.repairs)),
    ]
