"""What the grader gives for work on each shipped assignment."""

import pytest

from grader_tests.assignments.grading import NAMES, losses, scores, slot_of
from nbcloze.analysis.names import bound_names
from nbcloze.master.model import GUARD_ID, Role
from nbcloze.submission.rebuilding import from_answers

POINTS = {"penguins": 25, "classifiers": 28, "kmeans": 32, "logistic": 31, "example": 4}
FIT = "digit_model = {}.fit({})\ndigit_acc = digit_model.score(pixels_test, labels_test)"
WITHOUT_THE_WORK = [
    ("classifiers", "digit_reader", "digit_acc = 0.9911", 4),
    ("classifiers", "digit_reader", FIT.format("SVC()", "pixels_test, labels_test"), 1),
    # The tree is perfect on pictures that it has seen, and reaches one level on new ones.
    (
        "classifiers",
        "digit_reader",
        FIT.format("DecisionTreeClassifier()", "digit_pixels, digit_labels"),
        3,
    ),
    ("kmeans", "sweep", "inertias = [1_165_000] * 100", 3),
    ("logistic", "wine_model", "wine_acc = 0.7125\nwine_cm = [[103, 38], [54, 125]]", 4),
]


def test_these_are_all_that_is_shipped(shipped):
    assert sorted(shipped) == sorted(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_the_masters_answers_get_every_automatic_point(marker_of, name):
    grader = marker_of(name)
    assert grader.faults == []
    assert losses(grader, {}) == {}
    assert sum(cell.points or 0 for cell in grader.master.cells) == POINTS[name]
    assert any(cell.is_manual for cell in grader.master.cells)


@pytest.mark.parametrize("name", NAMES)
def test_the_untouched_release_gets_nothing(marker_of, name):
    grader = marker_of(name)
    assert set(scores(grader, from_answers(grader.master, {})).values()) == {0}


@pytest.mark.parametrize("name", NAMES)
def test_go_further_cells_come_after_the_last_test_of_their_part(shipped, name):
    """Then no such cell is in the run that marks a part on its own."""
    (master,) = shipped[name].masters
    for cell in scratch_cells(master):
        assert all(test.index < cell.index for test in master.tests if test.part == cell.part)


def test_go_further_work_that_spoils_every_variable_costs_nothing(marker_of):
    grader = marker_of("penguins")
    names = {name for cell in grader.master.answers for name in bound_names(cell.solved)}
    spoil = f"{' = '.join(sorted(names))} = None\n1 / 0"
    assert len(cells := scratch_cells(grader.master)) == len(grader.master.parts)
    assert losses(grader, dict.fromkeys(cells, spoil)) == {}


@pytest.mark.parametrize(("name", "cell", "source", "lost"), WITHOUT_THE_WORK)
def test_a_typed_number_or_learning_from_test_rows_gains_nothing(
    marker_of, name, cell, source, lost
):
    grader = marker_of(name)
    slot = slot_of(grader, cell)
    work = slot.cloze.fill(dict.fromkeys(slot.cloze.gaps, source))
    assert losses(grader, {slot: work}) == {f"{cell}_test": lost}


@pytest.mark.parametrize("name", ["classifiers", "kmeans", "logistic"])
def test_each_open_exercise_declares_three_other_solutions(shipped, name):
    """The audit runs them."""
    (master,) = shipped[name].masters
    gaps = [gap for slot in master.answers if slot.kind == "code" for gap in slot.cloze.gaps]
    counts = [sum(known.right for known in gap.known) for gap in gaps if not gap.is_blank]
    assert min(counts) >= 3


def scratch_cells(master):
    free = (cell for cell in master.cells if cell.role is Role.FREE and cell.kind == "code")
    return [cell for cell in free if cell.id != GUARD_ID]
