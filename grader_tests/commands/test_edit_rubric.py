"""A rubric is shared: a change reaches each answer that has the item, and next year's course."""

import math
import shutil

import pytest

from grader_tests.courses import Workspace
from grader_tests.marking import LEAKS, MODEL, TRUST, Marking, master
from nbcloze.commands.edit_rubric import add_item, change_item, delete_item, set_start
from nbcloze.commands.mark import InvalidEntryError, UnseenChangeError
from nbcloze.commands.release import release
from nbcloze.errors import NbclozeError


@pytest.fixture
def why(class_):
    return Marking(class_)


def items(marking):
    return [(item.points, item.text) for item in marking.rubric.items]


def test_a_changed_item_changes_every_answer_but_no_score_set_by_hand(class_, why):
    why.give("ann", LEAKS, TRUST, remark="Good.")
    why.give(["bob", "cat"], LEAKS)
    why.give("dan", TRUST)
    class_.mark("cat", "why", 4)
    seen = why.rubric.version
    reached = change_item(why.question, "Bo", seen, why.item(LEAKS), 1, "Leak.")
    assert sorted(reached) == ["ann", "bob", "cat"]
    assert why.stored("ann") == (3, False, f"- Leak. (+1)\n- {TRUST} (+2)\n\nGood.")
    assert [why.stored(each)[0] for each in ("bob", "cat", "dan")] == [1, 4, 2]
    assert why.history("bob")[0] == ("rubric", "Bo", 1, "- Leak. (+1)")
    with pytest.raises(UnseenChangeError):
        delete_item(why.question, "Ada", seen, why.item(TRUST))
    assert items(why) == [(1, "Leak."), (2, TRUST)]


def test_an_answer_that_loses_its_only_item_awaits_marking(why):
    why.give("ann", LEAKS, TRUST)
    why.give("bob", LEAKS, remark="Short.")
    delete_item(why.question, "Ada", why.rubric.version, why.item(LEAKS))
    assert (why.stored("ann")[:2], why.stored("bob")) == ((2, False), (None, True, "Short."))
    assert items(why) == [(2, TRUST)]


def test_deductions_count_down_and_a_later_award_does_not_turn_that_round(class_):
    task = Marking(class_, "tidy")
    task.give("ann", "Untidy.")
    add_item(task.question, 2, "Lovely.")
    task.give("bob", "Untidy.")
    task.give("cat", "Lovely.")
    assert [task.stored(each)[0] for each in ("ann", "bob", "cat")] == [2, 2, 3]
    set_start(task.question, "Ada", task.rubric.version, at_full=False)
    assert [task.stored(each)[0] for each in ("ann", "bob", "cat")] == [0, 0, 2]


def test_it_follows_the_master_but_keeps_an_item_that_answers_have(class_, why):
    why.give("ann", LEAKS)
    class_.write_master(master(MODEL.replace("3 points", "4 points").replace(TRUST, "Trust.")))
    assert items(why) == [(3, LEAKS), (4, LEAKS), (2, "Trust.")]
    assert why.stored("ann")[0] == 3


@pytest.mark.parametrize(("points", "text"), [(math.nan, "A"), (1, " "), (1, "x" * 1001)])
def test_a_bad_item_is_refused(why, points, text):
    with pytest.raises(InvalidEntryError):
        add_item(why.question, points, text)


def test_it_carries_into_next_years_course_with_source_and_is_never_released(class_, why, tmp_path):
    assert add_item(why.question, -0.5, "Vague: é\n#") == add_item(why.question, -0.5, "Vague: é #")
    delete_item(why.question, "Ada", why.rubric.version, why.item(TRUST))
    add_item(Marking(class_, "style").question, 1, "Clear.")
    assert class_.grade().graded == 0

    later = Workspace(tmp_path / "later")
    shutil.copytree(class_.root / "source", later.root / "source", dirs_exist_ok=True)
    release(later.assignment(), None)
    assert [path.name for path in later.root.glob("release/**/*.*")] == ["hw.ipynb"]
    add_item(Marking(later).question, 0, "New.")
    assert items(Marking(later)) == [(3, LEAKS), (-0.5, "Vague: é #"), (0, "New.")]
    assert items(Marking(later, "style")) == [(1, "Clear.")]

    (later.root / "source/hw.rubrics.yaml").write_text("<<<<<<< HEAD")
    with pytest.raises(NbclozeError, match=r"hw\.rubrics\.yaml cannot be read"):
        items(Marking(later, "style"))
