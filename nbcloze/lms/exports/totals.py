"""Which totals an LMS is given, and what is said of the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isclose

from nbcloze.course.status import State, StudentStatus
from nbcloze.errors import NbclozeError
from nbcloze.lms.people import Lms
from nbcloze.render.wording import hold_text

_HOW_TO_EXCUSE = {
    Lms.MOODLE: 'tick "Exclude" in the gradebook\'s Single view',
    Lms.BLACKBOARD: "exempt the grade in its cell's menu in the gradebook",
    Lms.BRIGHTSPACE: 'choose "Exempt" on the grade item\'s "Enter Grades" page',
}


@dataclass
class Exported:
    """What an export wrote, and whom it left out."""

    written: int = 0  # final totals, or students' pages
    unfinished: list[str] = field(default_factory=list)  # each says who and why
    absent: list[str] = field(default_factory=list)
    excused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)  # what to do next in the LMS

    def take(self, status: StudentStatus) -> float | None:
        """The total if it is final. Either way, the student is accounted for."""
        student, score = status.student.id, status.final_score
        if score is not None:
            self.written += 1
            self.notes += (f"{student}: {remark}" for remark in status.attention)
        elif status.is_excused:
            self.excused.append(student)
        elif status.state is State.ABSENT:
            self.absent.append(student)
        else:
            self.unfinished.append(f"{student}: {why_unfinished(status)}")
        return score

    def excuse_by_hand(self, class_: Sequence[StudentStatus], lms: Lms) -> None:
        """Only Canvas's import has a value for it."""
        if students := [each.student.id for each in class_ if each.is_excused]:
            self.steps.append(
                f"{lms}'s import cannot excuse anyone. For {', '.join(students)} in "
                f"{class_[0].assignment.name}, {_HOW_TO_EXCUSE[lms]}."
            )


def why_unfinished(status: StudentStatus) -> str:
    if status.state is State.FILES_GONE:
        return f"{status.state}. Put them back in submitted/, or collect them again"
    if status.state is State.OUT_OF_DATE:
        return f"{status.state}. Run `nbcloze grade`"
    return f"{status.state}: {hold_text(*status.held)}" if status.held else status.state


def scale_for(
    class_: Sequence[StudentStatus], maximum: float | None, scale: bool | None, report: Exported
) -> float:
    """What to multiply scores by. Staff must choose if the LMS has another maximum."""
    graded = next((each for each in class_ if each.state is State.GRADED), None)
    if not graded or maximum is None or isclose(maximum, graded.points, abs_tol=0.005):
        return 1
    facts = f"{graded.assignment.name} has {graded.points:g} points, but {maximum:g} in the LMS"
    if scale is None:
        raise NbclozeError(
            f"{facts}. Correct it there and give the new --roster, or pass --scale to convert "
            "the scores, or --no-scale to send them as they are."
        )
    report.notes.append(f"{facts}. Scores were {'converted' if scale else 'left as they are'}.")
    return maximum / graded.points if scale and graded.points else 1


def unlisted(class_: Sequence[StudentStatus], listed: set[str], sheet: str) -> Iterator[str]:
    for each in class_:
        if each.state is not State.ABSENT and each.student.id not in listed:
            yield f"{each.student.id}: has no row in {sheet}. Give a newer --roster, or enter it"
