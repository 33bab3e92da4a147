"""Answers that a class really gives. They are listed here so that the master cannot drop one."""

import pytest

from grader_tests.assignments.grading import filled, losses, slot_of
from nbcloze.grading.shown_outputs import outputs_of
from nbcloze.submission.rebuilding import solved

ANSWERS = {
    "meet_head": ["head"],
    "meet_plot": ["bill_depth_mm", "species"],
    "prepare_clean": ["dropna"],
    "prepare_split": ["0.2"],
    "tree": ["3"],
    "svm": ["X_train", "X_test"],
    "descent": ["grad(theta)"],
    "network": ["16", "16", "150"],
    "judge": ["nn_pred"],
}
RIGHT = [
    ("prepare_split", ["1/5"]),
    ("prepare_split", ["67"]),
    ("prepare_split", ["1-0.8"]),
    ("svm", ["X_train[:]", "X_test"]),
    ("descent", ["2*theta"]),
    ("descent", ["(cost(theta + 1e-6) - cost(theta)) / 1e-6"]),
]
WRONG = [
    *(("meet_head", [method]) for method in ("tail", "sample", "describe")),
    ("meet_plot", ["flipper_length_mm", "species"]),
    ("meet_plot", ["bill_depth_mm", "island"]),
    *(("prepare_clean", [method]) for method in ("ffill", "bfill", "drop_duplicates")),
    *(("prepare_split", [size]) for size in ("0.25", "0.3", "0.8", "20")),
    *(("tree", [depth]) for depth in "24567"),
    *(("svm", [rows, "X_test"]) for rows in ("X_test", "X")),
    *(("descent", [step]) for step in ("theta", "2", "3*theta", "-grad(theta)")),
    *(("network", [units, units, "150"]) for units in ("4", "8", "32", "64")),
    *(("network", ["16", "16", epochs]) for epochs in ("15", "100")),
    *(("judge", [labels]) for labels in ("y_test", "tree_pred", "svm_pred")),
]


@pytest.fixture
def lost_by(marker_of):
    grader = marker_of("penguins")

    def lost_by(**changes):
        slots = {slot_of(grader, name): answers for name, answers in (ANSWERS | changes).items()}
        return losses(grader, {slot: filled(slot.released, *each) for slot, each in slots.items()})

    return lost_by


@pytest.fixture
def said_by_check(marker_of):
    grader = marker_of("penguins")

    def said_by_check(cell, answers):
        slot = slot_of(grader, cell)
        run = grader.grade(solved(grader.master, {slot: filled(slot.released, *answers)}))
        outputs = outputs_of(run.runs[slot_of(grader, f"{cell}_test").index])
        return "".join(output["text"] for output in outputs)

    return said_by_check


def named(value):
    return value if isinstance(value, str) else ",".join(value)


def test_the_thirteen_blanks_earn_every_point(lost_by):
    assert sum(map(len, ANSWERS.values())) == 13
    assert lost_by() == {}


@pytest.mark.parametrize(("cell", "answers"), RIGHT, ids=named)
def test_a_right_answer_that_looks_different_keeps_full_marks(lost_by, cell, answers):
    assert lost_by(**{cell: answers}) == {}


@pytest.mark.parametrize(("cell", "answers"), WRONG, ids=named)
def test_a_wrong_answer_costs_points_in_its_own_part_only(lost_by, cell, answers):
    lost = lost_by(**{cell: answers})
    assert f"{cell}_test" in lost
    assert {test.partition("_")[0] for test in lost} == {cell.partition("_")[0]}


@pytest.mark.parametrize(("cell", "answers"), RIGHT, ids=named)
def test_a_check_finds_no_fault_with_a_right_answer(said_by_check, cell, answers):
    assert "OK" in said_by_check(cell, answers)
    assert "Not yet" not in said_by_check(cell, answers)


@pytest.mark.parametrize(("cell", "answers"), WRONG, ids=named)
def test_a_check_never_gives_a_wrong_answer_the_words_for_a_right_one(said_by_check, cell, answers):
    said = said_by_check(cell, answers)
    assert "Not yet" in said or "Cannot tell" in said
    assert said != said_by_check(cell, ANSWERS[cell])
