"""Work on an earlier release needs no repair. Work on another assignment is held."""

import json

import pytest

from grader_tests.courses import answer, block, check, given, small_master, text, written
from nbcloze.render.wording import repair_text
from nbcloze.submission.matching import FOREIGN
from nbcloze.submission.parsing import parse_notebook
from nbcloze.submission.rebuilding import rebuild

BOILERPLATE = [
    text("Restart and run all cells before you hand in."),
    given("setup", "import math, json"),
    text("Name those whom you worked with."),
    text("The rules on late work are in the syllabus."),
]


def rebuilt(workspace, work, cells):
    workspace.write_master(cells)
    (master,) = workspace.assignment().masters
    return rebuild(master, parse_notebook(json.dumps(work).encode()))


def questions(*triples):
    cells = list(BOILERPLATE)
    for number, (prompt, solution, test) in enumerate(triples):
        cells += [text(prompt), answer(f"q{number}", block(solution)), check(f"t{number}", test)]
    return cells


SQUARE = ("Square two, and call it y.", "y = 4", "assert y == 4")
PRIMES = ("List the first three primes.", "primes = [2, 3, 5]", "assert len(primes) == 3")
TREES = [
    ("Grow a decision tree.", "model = 'tree'", "assert model.startswith('t')"),
    ("How deep does it go?", "result = 3", "assert 1 < result < 10"),
]
LINES = [
    ("Fit a straight line to the points.", "model = 'line'", "assert 'in' in model"),
    ("Give the slope that you found.", "result = 0.5", "assert math.isclose(result, 0.5)"),
]


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(("theirs", "ours"), [([PRIMES], [SQUARE]), (TREES, LINES)])
def test_another_assignment_with_the_same_boilerplate_is_held(workspace, theirs, ours, labelled):
    workspace.write_master(questions(*theirs))
    work = workspace.work()
    if not labelled:
        work = {"cells": [{key: c[key] for key in ("cell_type", "source")} for c in work["cells"]]}
    assert rebuilt(workspace, work, questions(*ours)).holds == (FOREIGN,)


def test_a_notebook_with_nothing_of_the_assignment_in_it_is_held(workspace):
    work = {"cells": [{"cell_type": "code", "source": "print('An essay')"}]}
    assert rebuilt(workspace, work, questions(SQUARE, PRIMES)).holds == (FOREIGN,)


def test_a_wrong_answer_to_a_reworded_question_is_not_held(workspace):
    workspace.write_master(questions(SQUARE))
    work = workspace.work(q0="z = 'no idea'")
    assert not rebuilt(workspace, work, questions(("What is two times two?", *SQUARE[1:]))).holds


def edited(at, *cells):
    master = small_master()
    master[at : at + 1] = cells
    return master


EDITS = {
    "test_changed": edited(3, check("total_test", "assert total > 5", 2)),
    "given_changed": edited(1, given("numbers", "numbers = [3, 2, 1, 0]")),
    "given_renamed": edited(1, given("data", "numbers = [1, 2, 3, 0]")),
    "test_added": [*small_master(), check("more", "assert squares[0] == 1")],
    "text_added": [*small_master(), text("That is all.")],
}


@pytest.mark.parametrize("stamped", [True, False], ids=["ours", "nbgraders"])
@pytest.mark.parametrize("edit", EDITS)
def test_work_on_an_earlier_release_is_not_called_repaired(small, edit, stamped):
    work = small.work() if stamped else small.work() | {"metadata": {}}
    result = rebuilt(small, work, EDITS[edit])
    assert (result.repairs, result.holds) == ([], ())


def test_a_students_edit_is_told_from_an_earlier_release_by_nbgraders_checksum(small):
    work = small.work() | {"metadata": {}}
    work["cells"][1]["source"] = "numbers = [6]"
    (repair,) = rebuilt(small, work, small_master()).repairs
    assert repair_text(repair).startswith("Read-only but changed")


def test_an_answer_whose_id_was_changed_is_found_with_no_repair(small):
    result = rebuilt(small, small.work(), edited(6, written("reason", points=5)))
    assert (result.repairs, result.never_had) == ([], frozenset())
    assert result.cells[-1].source == "My own words."


def test_text_that_left_the_master_is_not_taken_for_the_students(small):
    small.write_master([*small_master(), text("Explain it to a friend, in your own words.")])
    result = rebuilt(small, small.work(solved=False), small_master())
    assert result.is_unanswered(result.cells[-1].slot)


def test_a_question_that_nbgraders_release_lacked_is_known_to_be_newer(small):
    work = small.work() | {"metadata": {}}
    result = rebuilt(
        small, work, [*small_master(), answer("y", block("y = 4")), check("t", "assert y")]
    )
    assert (result.holds, result.repairs) == ((), [])
    assert {slot.grade_id for slot in result.never_had} == {"y", "t"}
