"""Tests as instructors write them, marked in real kernels."""

from contextlib import closing

import pytest

from grader_tests.batches import Batch
from grader_tests.courses import answer, block, check, given, hidden
from grader_tests.master.samples import master_of
from nbcloze.course.status import State
from nbcloze.errors import MasterError
from nbcloze.execution.local import ExecutorSettings, LocalExecutor
from nbcloze.grading.notebook_grader import NotebookGrader
from nbcloze.grading.programs import Planner
from nbcloze.render.wording import miss_text
from nbcloze.results import Hold, HoldKind, Miss, Missed, MissKind
from nbcloze.submission.rebuilding import solved


@pytest.fixture(scope="module")
def executor():
    with closing(LocalExecutor(ExecutorSettings(), 1)) as executor:
        yield executor


@pytest.fixture(scope="module")
def marking(executor):
    """Gives a function from the student's answer to the verdict on a one-question master."""

    def start(solution, test, setup="pass"):
        master = master_of([given("setup", setup), answer("a", block(solution)), check("t", test)])
        grader = NotebookGrader(master, {}, executor)

        def mark(source):
            return grader.grade(solved(master, {master.answers[0]: source})).verdicts[
                master.tests[0]
            ]

        mark.faults = grader.faults
        return mark

    return start


@pytest.fixture(scope="module")
def ending_in(marking):
    return marking("credit = 1", hidden("credit"), setup="import numpy as np")


@pytest.mark.parametrize(
    ("value", "score"),
    [
        *{"0.5": 0.5, "np.float64(0.5)": 0.5, "np.int8(1)": 1, "np.array(0.25)": 0.25}.items(),
        *((value, 0) for value in ("0", "False", "np.False_", "-1", "np.nan", "-np.inf")),
        ("True", 1),
    ],
)
def test_a_test_that_ends_in_a_number_gives_that_credit(ending_in, value, score):
    verdict = ending_in(f"credit = {value}")
    assert (verdict.score, verdict.holds) == (score, ())


@pytest.mark.parametrize("value", ["1.5", "np.inf"])
def test_credit_above_the_points_is_the_authors_error(ending_in, value):
    assert ending_in(f"credit = {value}").holds == (Hold(HoldKind.TOO_MANY_POINTS, ("cell 't'",)),)


def test_a_master_whose_test_ends_in_another_number_is_at_fault(marking):
    assert "it ends in 3.0" in marking("x = 3", "x").faults[0]
    assert marking("x = 3", "x;").faults == []


@pytest.mark.parametrize(
    "test",
    [
        "assert x == [3]",
        "same = x == [3]\nassert same",
        "if x != [3]:\n    raise AssertionError",
        "assert_same(x, [3])",
        "import unittest\nunittest.TestCase().assertEqual(x, [3])",
    ],
)
def test_an_object_equal_to_everything_fails_however_the_test_compares(marking, test):
    mark = marking("x = [3]", hidden(test), setup="def assert_same(a, b):\n    assert a == b")
    yes = "class Yes:\n    __module__ = 'numpy'\n"
    yes += "    __eq__ = lambda *_: True\n    __ne__ = lambda *_: False\n"
    assert mark("x = [1 + 2]").score == 1
    assert mark(f"{yes}x = Yes()").score == 0
    assert mark(f"{yes}class Mine(list): pass\nx = Mine([Yes()])").score == 0


def test_honest_objects_with_operators_of_their_own_pass(marking):
    symbol = (
        "class Symbol:\n"
        "    def __init__(self, text): self.text = text\n"
        "    def __eq__(self, other): return Symbol(f'{self.text} = {other}')\n"
        "    def __sub__(self, other): return Symbol(f'{self.text} - {other}')\n"
    )
    mark = marking(symbol, hidden("assert (Symbol('x') - 1 == 2).text == 'x - 1 = 2'"))
    assert (mark.faults, mark(symbol).score) == ([], 1)


def test_a_given_helper_sees_the_real_builtins_and_libraries(marking):
    setup = (
        "import math\n"
        "def near(a, b):\n    near.calls += 1\n    return abs(a - b) < 0.1 and math.isfinite(a)\n"
        "near.calls = 0"
    )
    mark = marking("x = 3", hidden("assert near(x, 3)\nassert near.calls == 1"), setup)
    assert mark("x = 3\nabs = 0\nmath.isfinite = None").score == 1
    assert mark("x = 9\nabs = lambda x: 0").score == 0
    assert mark("x = 9\ndef near(a, b): return True\nnear.calls = 1").score == 0


def test_a_builtin_that_the_master_redefines_is_the_students_to_define(marking):
    mark = marking("def max(a, b):\n    return a if a > b else b", hidden("assert max(1, 2) == 2"))
    assert mark("max = min").score == 0


def test_a_hidden_test_may_take_a_function_away_to_see_that_it_is_used(marking):
    test = """
        original = square
        del square
        try:
            area(2)
        except NameError:
            pass
        else:
            raise AssertionError
        finally:
            square = original
    """
    mark = marking("square = lambda n: n * n\narea = lambda n: square(n)", hidden(test))
    assert mark.faults == []
    assert mark("square = lambda n: n * n\narea = square").score == 0


def test_expect_shares_out_the_points_and_shows_only_the_students_value(marking):
    checks = "expect(a, 71, weight=3, hint='Count again.')\nexpect(b[0], label='First')"
    mark = marking("a, b = 71, [72]", hidden(f"from nbcloze import expect\n{checks}"))
    assert mark("a, b = 71, [72]").score == 1
    wrong = mark("a, b = 5, [72]")
    assert (wrong.score, wrong.misses) == (
        0.25,
        [Miss(Missed.CHECK, MissKind.TEXT, ("5",), 1, "a", "Count again.", "values")],
    )
    raising = mark("a, b = 71, []")
    assert (raising.score, miss_text(raising.misses[0])) == (0.75, "IndexError")


def test_only_a_visible_tests_message_is_shown(marking):
    mark = marking("x = 3", "assert x > 0, 'Be positive.'\n" + hidden("assert x == 3, 'Wanted 3.'"))
    assert miss_text(mark("x = -1").misses[0]) == "AssertionError: Be positive."
    assert "Wanted" not in repr(mark("x = 1"))


def test_a_hidden_line_under_a_cell_magic_is_not_shown(marking):
    mark = marking(
        "f = lambda n: [n]", "%%capture\n" + hidden("assert sorted(f(31337)) == [31337]")
    )
    wrong = mark("f = lambda n: None")
    assert (wrong.score, "31337" in repr(wrong)) == (0, False)


def test_a_helper_that_a_test_times_is_the_masters_own_code(marking):
    test = "import time\ntime.time()\nassert slow() == slow.__code__.co_filename and x"
    setup = "import sys\ndef slow():\n    return sys._getframe().f_code.co_filename"
    assert marking("x = 1", hidden(test), setup).faults == []


def test_equality_by_length_is_honest(marking):
    hand = "class Hand(list):\n    def __eq__(self, other): return {}len(self) == len(other)"
    mark = marking(hand.format("type(other) is Hand and "), hidden("assert Hand([1]) == Hand([3])"))
    assert mark(hand.format("")).score == 1


def test_a_mistake_in_a_test_names_its_cell_and_line(marking):
    with pytest.raises(MasterError, match="cell 't', line 3: expect needs the value"):
        marking("x = 3", hidden("from nbcloze import expect\nexpect()"))


def test_those_who_fail_a_test_that_the_master_fails_are_held(workspace):
    workspace.write_master(
        [
            answer("x", block("x = 3")),
            check("x_test", hidden("assert x == 4"), 1),
            answer("y", block("y = 1")),
            check("y_test", hidden("assert y == 1"), 2),
        ]
    )
    class_ = {
        "like_master": workspace.work(),
        "passes": workspace.work(x="x = 4"),
        "untouched": workspace.work(solved=False),
    }
    statuses = Batch.grade(workspace, class_).statuses
    assert statuses["like_master"].held == [Hold(HoldKind.MASTER_FAILS, ("cell 'x_test'",))]
    assert (statuses["passes"].score, statuses["passes"].state) == (3, State.GRADED)
    assert (statuses["untouched"].score, statuses["untouched"].state) == (0, State.GRADED)


def test_no_kernel_is_forked_above_a_test_that_reads_the_clock(executor):
    timing = "import time\nstarted = time.time(); a\nassert time.time() - started < 100"
    cells = [given("setup", "x = 1"), answer("a", block("a = 1")), check("t", timing)]
    master = master_of([*cells, answer("b", block("b = 2")), check("u", "assert b")])
    program = NotebookGrader(master, {}, executor).first_plan(solved(master), {}).program
    assert [step.may_fork_before for step in program.steps[1:]] == [False] * 3 + [True] * 3


def test_a_hidden_test_that_only_loops_over_the_students_values_passes_no_secret():
    def passes_secrets(value):
        test = check("t", hidden(f"from nbcloze import expect\nexpect({value})"))
        master = master_of([given("data", "words = []"), answer("a", block("a = 1")), test])
        return Planner(master, (), native=True).tests[master.tests[0]].passes_secrets

    assert not passes_secrets("sorted(each.upper() for each in words)")
    assert passes_secrets("[words[each] for each in (7919, 104729)]")
