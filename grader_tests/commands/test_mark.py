"""Marks from the desk: in nbgrader's rows, beside formgrader, through regrading, and undone."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from grader_tests.marking import LEAKS, TRUST, Marking, master
from nbcloze.commands.edit_rubric import add_item
from nbcloze.commands.follow_marks import MarkFollower
from nbcloze.commands.mark import InvalidEntryError, UnseenChangeError, give_mark, undo
from nbcloze.gradebook.answers import Mark
from nbcloze.gradebook.groups import write_groups
from nbcloze.gradebook.students import give_submission, read_marked

UNMARKED = (None, True, None)


@pytest.fixture
def why(class_):
    return Marking(class_)


def test_items_become_nbgraders_score_and_comment_and_reach_the_page(class_, why):
    why.give("ann", TRUST, LEAKS, remark="Well put.")
    comment = f"- {LEAKS} (+3)\n- {TRUST} (+2)\n\nWell put."
    assert why.stored("ann") == (5, False, comment)
    assert why.history("ann") == [("mark", "Ada", 5, comment)]
    why.give("bob", LEAKS)
    assert class_.grade().graded == 0
    page = class_.page("bob")
    assert f"{LEAKS} (+3)" in page
    assert not any(secret in page for secret in (TRUST, "Accept peeking", "leaks into training"))


def test_a_comment_alone_decides_nothing_and_no_item_is_no_mark(why):
    why.give("ann", remark="Hm.")
    assert why.stored("ann") == (None, True, "Hm.")
    why.give("ann", LEAKS)
    why.give("ann")
    assert why.stored("ann") == UNMARKED


@pytest.mark.parametrize(
    "fields", [*({"by_hand": n} for n in (-1, 5.5, math.nan, math.inf)), {"remark": "x" * 20_001}]
)
def test_a_bad_entry_is_refused(why, fields):
    with pytest.raises(InvalidEntryError, match=r"from 0 to 5|20,000"):
        why.give("ann", **fields)
    assert why.stored("ann") == UNMARKED


def test_no_mark_is_overwritten_unseen_and_equal_answers_change_together_or_not_at_all(class_, why):
    seen = {each.id: each.version for each in map(why.answer, ("bob", "cat"))}
    class_.mark("cat", "why", 1)
    with pytest.raises(UnseenChangeError):
        give_mark(why.question, "Ada", seen, Mark(by_hand=5))
    assert (why.stored("bob"), why.stored("cat")) == (UNMARKED, (1, False, None))


def test_of_marks_that_race_one_is_stored_and_sending_it_again_changes_nothing(why):
    answer, question = why.answer("ann"), why.question

    def attempt(score):
        try:
            give_mark(question, f"TA {score}", {answer.id: answer.version}, Mark(by_hand=score))
        except UnseenChangeError:
            return None
        return score

    with ThreadPoolExecutor(5) as pool:
        (winner,) = filter(None, pool.map(attempt, range(1, 6)))
    assert attempt(winner) == winner
    assert why.history("ann") == [("mark", f"TA {winner}", winner, "")]


def test_what_formgrader_stores_over_a_rubric_mark_counts(class_, why):
    why.give(["ann", "bob", "cat", "dan"], LEAKS)
    leaks = frozenset([why.item(LEAKS)])
    class_.mark("ann", "why", 4)
    class_.mark("bob", "why", 3, f"- {LEAKS} (+3)\nSee me.")
    class_.mark("cat", "why", 1, "On second thoughts, no.")
    class_.mark("dan", "why", None)
    assert why.answer("ann").mark == Mark(leaks, by_hand=4)
    assert why.answer("bob").mark == Mark(leaks, remark="See me.")
    assert why.answer("cat").mark == Mark(by_hand=1, remark="On second thoughts, no.")
    assert not why.answer("dan").mark.has_score
    why.give("ann", TRUST, by="Bo")
    history = [entry[:3] for entry in why.history("ann")]
    assert history == [("mark", "Bo", 2), ("elsewhere", "", 4), ("mark", "Ada", 3)]


def test_undo_goes_back_step_by_step_and_spares_the_work_of_others(class_, why):
    class_.mark("ann", "why", 1, "From formgrader.")
    why.give("ann", LEAKS)
    why.give(["bob", "cat"], TRUST)
    why.give("cat", by_hand=0, by="Bo")
    undone = undo(why.question, "Ada")
    assert [[a.student for a in each] for each in vars(undone).values()] == [["bob"], ["cat"]]
    assert (why.stored("bob"), why.stored("cat")) == (UNMARKED, (0, False, None))
    undo(why.question, "Ada")
    assert why.stored("ann") == (1, False, "From formgrader.")
    assert not undo(why.question, "Ada").restored


def test_handing_in_again_puts_a_mark_in_doubt_only_if_the_answer_changed(class_, why):
    why.give(["ann", "bob", "cat"], LEAKS)
    why.give("cat")
    stale = why.answer("eve")
    for student in ("ann", "cat", "eve"):
        class_.submit(student, class_.work(why=f"Second thoughts of {student}."))
    class_.submit("bob", class_.work(why="Because of leakage.", total="total = 6"))
    assert not why.open("ann").opened.is_current
    class_.grade()

    assert [why.stored(each)[:2] for each in ("ann", "bob")] == [(3, True), (3, False)]
    with pytest.raises(UnseenChangeError):
        give_mark(why.question, "Ada", {stale.id: stale.version}, Mark(by_hand=0))
    undo(why.question, "Ada")
    assert why.stored("cat")[:2] == (3, True)
    opened = why.open("ann").opened
    assert opened.graded.work.answer[0].source == "Second thoughts of ann."
    why.give("ann", LEAKS, remark="Still thinking.", in_doubt=True)
    assert why.stored("ann")[:2] == (3, True)
    why.give("ann", LEAKS)
    assert why.stored("ann")[:2] == (3, False)


def test_items_come_back_with_a_cell_that_left_the_master(class_, why):
    why.give("ann", LEAKS, remark="Good.")
    mark = why.answer("ann").mark
    class_.write_master([cell for cell in master() if "leaks into" not in cell.source])
    class_.grade(student="ann")
    class_.write_master(master())
    class_.grade(student="ann")
    assert why.answer("ann").mark == mark


def test_an_automatic_score_is_overruled_with_a_comment_and_given_back(class_):
    test = Marking(class_, "total_test")
    add_item(test.question, 1.5, "Only a typo.")
    test.give("eve", "Only a typo.", remark="Check sums.")
    class_.grade(student="eve", force=True)
    assert test.stored("eve")[:2] == (1.5, False)
    assert "Only a typo. (+1.5)" in class_.page("eve")
    test.give("eve", remark="Check sums.")
    assert test.stored("eve")[:2] == (None, False)
    assert test.read(lambda session, _: read_marked(session, "hw")) == {"eve"}


def test_a_mark_ends_a_hold_and_clearing_it_brings_the_hold_back(class_):
    test = Marking(class_, "total_test")
    assert test.open().opened.answer.student == "jon"
    test.give("jon", by_hand=2)
    assert test.open().opened is None
    undo(test.question, "Ada")
    assert test.stored("jon")[:2] == (None, True)


def test_a_group_is_marked_once_and_nbgraders_rows_follow_for_each_member(class_, why):
    why.read(lambda session, _: write_groups(session, "hw", {"abe": "ann"}))
    class_.grade()
    assert why.question.progress().total == 12
    opened = why.open("abe").opened
    assert (opened.answer.student, opened.group_size) == ("ann", 2)
    why.give("ann", LEAKS)
    follower = MarkFollower()
    follower.notice(why.question.assignment, ["ann"])
    follower.catch_up()
    with class_.gradebook() as book:
        assert [book.find_submission("hw", each).score for each in ("ann", "abe")] == [8, 8]


def test_a_late_penalty_in_nbgraders_rows_follows_a_mark(class_):
    class_.configure('c.Deadlines.due = {"hw": "2027-03-04 17:00Z"}')
    class_.configure("c.Deadlines.percent_per_day = 100")
    class_.submit("ann", "2027-03-05 09:00:00 UTC", file="timestamp.txt")
    class_.grade(student="ann")
    why, follower = Marking(class_), MarkFollower()
    why.give("ann", LEAKS)
    follower.notice(why.question.assignment, ["ann"])
    follower.catch_up()
    with class_.gradebook() as book:
        assert book.find_submission_notebook("hw", "hw", "ann").late_submission_penalty == 8


def test_items_and_history_move_with_a_submission_to_another_student(why):
    why.give("ann", LEAKS)
    mark, history = why.answer("ann").mark, why.history("ann")
    why.read(lambda session, _: give_submission(session, "hw", "ann", "zed"))
    assert (why.answer("zed").mark, why.history("zed")) == (mark, history)
