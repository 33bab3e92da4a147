import json

import pytest

from grader_tests.courses import cell_of
from nbcloze.analysis.equality import code_key, is_same_code
from nbcloze.commands.simulate import KINDS, make_class, submit
from nbcloze.errors import NbclozeError


def test_each_kind_of_made_up_student_gets_the_score_that_it_stands_for(small):
    assignment = small.assignment()
    for student in make_class(assignment, len(KINDS), KINDS):
        submit(assignment, student)
    small.grade()
    scores = {name.split("-")[2]: each.score for name, each in small.statuses().items()}
    assert scores.pop("wrong") in (2, 3)
    assert scores.pop("typical") in (0, 2, 3, 5)
    lower = {"half": 2, "untouched": 0, "truncated": None}
    assert scores == {
        kind: lower.get(kind, 5) for kind in KINDS if kind not in ("wrong", "typical")
    }


def test_a_seed_gives_one_class_in_which_no_two_hand_in_the_same(small):
    first, again = (list(make_class(small.assignment(), 20, ["right"])) for _ in range(2))
    assert first == again
    assert len({student.files["hw.ipynb"] for student in first}) == 20


def test_an_unknown_kind_is_refused(small):
    with pytest.raises(NbclozeError, match="no kind 'lazy'"):
        next(make_class(small.assignment(), 1, ["lazy"]))


def test_a_typical_class_slips_comments_and_adds_cells_at_the_stated_rates(small):
    assignment = small.assignment()
    (master,) = assignment.masters
    slots = [slot for slot in master.answers if slot.kind == "code"]
    made = make_class(assignment, 1000, ["typical"])
    class_ = [json.loads(each.files["hw.ipynb"]) for each in made]
    answers = [(slot, cell_of(work, slot.grade_id)["source"]) for work in class_ for slot in slots]
    changed = sum(not is_same_code(source, slot.solved) for slot, source in answers)
    expected = sum(1 - (1 - 0.16) ** len(slot.cloze.gaps) for slot, _ in answers)
    adding = sum(len(work["cells"]) > len(master.release["cells"]) for work in class_)
    assert changed == pytest.approx(expected, rel=0.15)
    assert adding == pytest.approx(300, rel=0.15)
    assert sum("(try " in source for _, source in answers) == pytest.approx(
        0.3 * len(answers), rel=0.15
    )


def test_no_two_unlike_students_have_the_same_code(small):
    class_ = [
        json.loads(each.files["hw.ipynb"]) for each in make_class(small.assignment(), 5, ["unlike"])
    ]
    first = small.assignment().masters[0].answers[0].grade_id
    assert len({code_key(cell_of(work, first)["source"]) for work in class_}) == 5
