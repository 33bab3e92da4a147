"""How the class did, as one HTML file for staff that needs no network and no scripts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from nbcloze.render.model import AssignmentReport
from nbcloze.render.templating import render

_BANDS = 10
_STATES = ("graded", "awaiting marks", "out of date", "held", "absent")
_NOT_RELATIVE = re.compile(r"[\x00-\x20/\\]|[^/]*:")


@dataclass(frozen=True)
class _Scores:
    count: int
    provisional: int
    mean: float
    median: float
    bands: Sequence[int]  # students in each tenth of the points; full marks join the last


def render_report(course: str, assignments: Sequence[AssignmentReport]) -> str:
    return render(
        "report",
        course=course,
        assignments=assignments,
        states=_states,
        scores=_scores,
        relative=_relative,
    )


def _states(assignment: AssignmentReport) -> dict[str, int]:
    counts = Counter(student.state for student in assignment.students)
    return dict.fromkeys(_STATES, 0) | counts


def _scores(assignment: AssignmentReport) -> _Scores | None:
    scores = [student.score for student in assignment.students if student.score is not None]
    if not scores:
        return None
    final = sum(s.state == "graded" and s.score is not None for s in assignment.students)
    bands = Counter(_band(score, assignment.points) for score in scores)
    return _Scores(
        count=len(scores),
        provisional=len(scores) - final,
        mean=fmean(scores),
        median=median(scores),
        bands=[bands[band] for band in range(_BANDS)],
    )


def _band(score: float, points: float) -> int:
    # Rounded first, so that float error cannot drop a score on an edge into the band below.
    band = int(round(_BANDS * score / points, 6)) if points else 0
    return min(max(band, 0), _BANDS - 1)


def _relative(url: str) -> str:
    """A student's id is part of the address, and must not turn it into a scheme or a host."""
    return f"./{url}" if _NOT_RELATIVE.match(url) else url
