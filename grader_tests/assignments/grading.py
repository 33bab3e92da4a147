"""Handing work to a marker as a student would write it."""

from nbcloze.master.blanks import BLANK
from nbcloze.submission.rebuilding import solved

NAMES = ["penguins", "classifiers", "kmeans", "logistic", "example"]


def filled(source, *answers):
    """A released cell with its blanks filled in, in order."""
    first, *rest = source.split(BLANK)
    return first + "".join(answer + text for answer, text in zip(answers, rest, strict=True))


def slot_of(grader, grade_id):
    return next(cell for cell in grader.master.cells if cell.grade_id == grade_id)


def scores(grader, work):
    return {test.grade_id: verdict.score for test, verdict in grader.grade(work).verdicts.items()}


def losses(grader, changes):
    """The points lost in each test, by work that is right but for the cells in `changes`."""
    got = scores(grader, solved(grader.master, changes))
    lost = {test.grade_id: test.points - got[test.grade_id] for test in grader.master.tests}
    return {grade_id: points for grade_id, points in lost.items() if points}
