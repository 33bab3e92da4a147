"""Which answer is handed out, to whom, and which others go with it."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from grader_tests.batches import put
from grader_tests.courses import text
from grader_tests.marking import LEAKS, ODD_ID, Marking
from nbcloze.commands.excuse import excuse
from nbcloze.commands.open_answer import Marker, Move, open_answer
from nbcloze.course.answer_order import next_unmarked
from nbcloze.gradebook import claims
from nbcloze.gradebook.answers import AnswerState


@pytest.fixture
def why(class_):
    return Marking(class_)


def piles(marking):
    return [[each.student for each in pile] for pile in marking.question.piles()]


def students(answers):
    return [each.student for each in answers]


def test_only_empty_answers_and_equal_ones_are_put_together(class_, why):
    assert [pile for pile in piles(why) if pile[1:]] == [["fay", "gus"], ["bob", "cat", "dan"]]
    assert ["eve"] in piles(Marking(class_, "style"))
    assert piles(Marking(class_, "total_test"))[0] in (["eve"], ["jon"])
    assert all(len(pile) == 1 for pile in piles(Marking(class_, "tidy")))


def test_an_answer_in_another_cell_is_shown_and_an_unread_one_is_not_made_up(why):
    work = why.open("hal").opened.graded.work
    assert (work.is_elsewhere, [cell.source for cell in work.answer]) == (True, ["It peeks."])
    assert why.open("jon").opened.graded.work is None


def test_text_just_above_or_below_an_answer_is_part_of_it(class_, why):
    for student, (words, offset) in {"bob": ("Above.", 0), "cat": ("Below.", 1)}.items():
        work = class_.work(why="Because of leakage.")
        put(work, "why", text(words), offset=offset)
        class_.submit(student, work)
    class_.grade()
    shown = [why.open(each).opened.graded.work.answer for each in ("bob", "cat")]
    assert (shown[0][0].source, shown[1][1].source) == ("Above.", "Below.")
    assert ["dan"] in piles(why)


def test_equal_answers_go_together_until_one_has_a_mark_of_its_own(why):
    opened = why.open("bob").opened
    assert (students(opened.equal), students(opened.other_outputs)) == (["cat", "dan"], ["dan"])
    why.give("bob", LEAKS)
    opened = why.open("bob", Move.UNMARKED).opened
    found = opened.answer.student, students(opened.equal), students(opened.marked_otherwise)
    assert found == ("cat", ["dan"], ["bob"])


def test_markers_at_once_are_never_handed_the_same_answer(why):
    question = why.question

    def mark_all(name):
        current, marked = "", []
        while opened := open_answer(question, Marker(name, name), current, Move.UNMARKED).opened:
            pile = students([opened.answer, *opened.equal])
            why.give(pile, by_hand=1, by=name)
            current, marked = opened.answer.id, marked + pile
        return marked

    with ThreadPoolExecutor(3) as pool:
        marked = [each for own in pool.map(mark_all, ["Ada", "Bo", "Cy"]) for each in own]
    assert sorted(marked) == [ODD_ID, "ann", "bob", "cat", "dan", "eve", "hal", "ivy", "jon", "kim"]


def test_a_claim_covers_equal_answers_and_runs_out(why, monkeypatch):
    why.give(["ann", "eve", "hal", "ivy", "jon", "kim", ODD_ID], by_hand=0)
    assert why.open().opened.answer.student == "bob"
    handed = why.open(by="Bo")
    assert (handed.opened, handed.unmarked, handed.others) == (None, 3, ["Ada"])
    assert why.open("cat", by="Bo").opened.open_with == "Ada"
    later = claims.now() + timedelta(minutes=6)
    monkeypatch.setattr(claims, "now", lambda: later)
    assert why.open(by="Bo").opened.answer.student == "bob"


def test_the_answer_that_is_fetched_ahead_is_claimed_too(why):
    why.give(["bob", "cat", "dan", "hal", "ivy", "jon", "kim", ODD_ID], by_hand=0)
    handed = why.open("ann", Move.AHEAD)
    assert (handed.opened.answer.student, handed.unmarked) == ("eve", 1)
    assert why.open(by="Bo").opened is None
    why.give("eve", by_hand=0)
    assert why.open("ann", Move.AHEAD).opened is None


def test_a_second_marker_starts_a_row_of_their_own():
    row = [[AnswerState(str(at), "", "", None, at != 1)] for at in range(10)]
    assert [next_unmarked(row, start, ()) for start in (0, 1, 10)] == [0, 2, 0]
    assert next_unmarked(row, 0, {0}) == 5


def test_an_excused_student_needs_no_mark(class_, why):
    before = why.question.progress().unmarked
    excuse(class_.assignment(), "eve", "")
    assert why.question.progress().unmarked == before - 1
