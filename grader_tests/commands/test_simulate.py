import pytest

from nbcloze.commands.simulate import KINDS, make_class, submit
from nbcloze.errors import NbclozeError


def test_each_kind_of_made_up_student_gets_the_score_that_it_stands_for(small):
    assignment = small.assignment()
    for student in make_class(assignment, len(KINDS), KINDS):
        submit(assignment, student)
    small.grade()
    scores = {name.split("-")[2]: each.score for name, each in small.statuses().items()}
    assert scores.pop("wrong") in (2, 3)
    lower = {"half": 2, "untouched": 0, "truncated": None}
    assert scores == {kind: lower.get(kind, 5) for kind in KINDS if kind != "wrong"}


def test_a_seed_gives_one_class_in_which_no_two_hand_in_the_same(small):
    first, again = (list(make_class(small.assignment(), 20, ["right"])) for _ in range(2))
    assert first == again
    assert len({student.files["hw.ipynb"] for student in first}) == 20


def test_an_unknown_kind_is_refused(small):
    with pytest.raises(NbclozeError, match="no kind 'lazy'"):
        next(make_class(small.assignment(), 1, ["lazy"]))
