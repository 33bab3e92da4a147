"""What a page tells a student of real, graded work."""

import json
import re
import sys
import tempfile

import pytest

from grader_tests.batches import Batch, drop, new, put
from grader_tests.courses import Workspace, answer, block, check, given, hidden, text, written
from grader_tests.master.samples import indented
from grader_tests.render.samples import PNG

TOTAL = "count = len({})\ntotal = sum({})"
SAVE = f"import base64\nopen('mine.png', 'wb').write(base64.b64decode({PNG!r}));"


def expects(*checks):
    return hidden("\n".join(["from nbcloze import expect", *checks]))


def master():
    return [
        given("data", "numbers = [3, 5, 10]"),
        text("<!-- nbcloze: part -->\n## Adding up"),
        answer(
            "total",
            block(
                "count = len(numbers)  # BLANK: numbers\ntotal = sum(numbers)  # BLANK: numbers\n"
                "# WRONG: numbers[1:]\n# HINT: Use them all."
            ),
        ),
        check(
            "total_test",
            expects("expect(count, hint='Count them.')", "expect(total, hint='Add them.')"),
            2,
        ),
        written("why", points=3),
        text("<!-- nbcloze: part -->\n## Shares"),
        answer("shares", block("shares = [n / total for n in numbers]\nparts = 3")),
        check(
            "shares_test",
            "print('Fine.' if 'shares' in globals() else 'Not finished yet.')\n"
            + expects("expect(shares, hint='Divide.')", "expect(parts, hint='How many?')"),
            2,
        ),
        text("<!-- nbcloze: part -->\n## Halving"),
        answer("half", "def half(x):\n" + indented("result = x / 2") + "\n    return result"),
        check(
            "half_test",
            expects("expect(half(4002), hint='Brackets.')", "expect(half(0), hint='Mind zero.')"),
            2,
        ),
    ]


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("feedback") / "course")
    workspace.write_master(master())
    work = workspace.work
    crash = TOTAL.format("numbers", "Numbers")
    class_ = {
        "known": work(total=TOTAL.format("numbers", "numbers[1:]")),
        "blank": work(total=TOTAL.format("numbers", "___")),
        "crash": work(total=crash),
        "wrong-and-crash": work(total=TOTAL.format("[]", "Numbers")),
        "crash-then-wrong": work(total=crash, shares="shares = [total]\nparts = 3"),
        "crash-then-nothing": work(total=crash, shares="shares = [total]\nparts = 1"),
        "syntax": work(total=TOTAL.format("numbers", "(numbers")),
        "leftover": work(half="def half(x):\n    r = x / 2\n    raise NotImplementedError()"),
        "typo": work(half="def half(x):\n    return y / 2"),
        "one-input": work(half="def half(x):\n    return x * x / x / 2"),
        "misnamed": work(shares="Shares = [n / total for n in numbers]\nparts = 3"),
        "repaired": drop(work(), "shares_test"),
        "cut": json.dumps(work())[:900],
        "paths": put(work(), "data", "exit()", "import os\nprint(os.getcwd(), os)\nopen('a/b')"),
        "saved": put(
            work(),
            "data",
            new("![mine](mine.png)", "markdown"),
            SAVE,
            "from IPython.display import HTML\nHTML('<img src=\"mine.png\">')",
        ),
        **{
            backend: put(
                work(),
                "data",
                f"%matplotlib {backend}\nimport matplotlib.pyplot as plt",
                "plt.plot([1, 2])\nplt.show()",
                "print('Open figures:', len(plt.get_fignums()))",
            )
            for backend in ("notebook", "qt")
        },
    }
    return Batch.grade(workspace, class_)


def top(batch, student):
    return batch.page(student).partition("Your result in each part")[0]


@pytest.mark.parametrize(
    ("student", "said", "not_said"),
    [
        ("known", "You typed numbers[1:] Hint Use them all.", "produced numbers"),
        ("blank", "This blank is not filled in total = sum(___)", "produced"),
        ("crash", "NameError: name 'Numbers' is not defined in the line: total =", "Hint"),
        ("wrong-and-crash", "Hint Count them.", "Add them."),
        ("crash-then-wrong", "shares It did not pass. Hint Divide.", "'shares' is not defined"),
        ("crash-then-nothing", "It needs something from an earlier cell", "'total' is not"),
        ("syntax", "Error SyntaxError: ", "Hint"),
        ("leftover", "raise NotImplementedError() is still there", "Hint"),
        ("typo", "NameError: name 'y' is not defined in the line: return y / 2", "Hint"),
        ("one-input", "ZeroDivisionError in the line: return x * x / x / 2 Hint Mind zero", "4002"),
        ("misnamed", "The test needs shares, but your code did not make", "Hint"),
    ],
)
def test_the_top_of_the_page_gives_the_real_cause(batch, student, said, not_said):
    assert said in top(batch, student)
    assert not_said not in top(batch, student)


def test_an_answer_that_awaits_marking_hides_no_lost_point(batch):
    assert "The task in “Adding up” 1 point lost You wrote count = len(" in top(batch, "known")
    assert "Adding up ◐ Partly right 3 points awaiting marking 1 / 5" in batch.page("known")


def test_an_empty_blank_shows_no_line_that_the_grader_wrote(batch):
    assert "NotImplementedError" not in batch.page("blank")
    assert "This cell stopped at a blank" in batch.page("blank")


def test_a_check_does_not_contradict_the_verdict_below_it(batch):
    assert batch.scores("crash")["shares_test"] == 2
    assert "<samp>Not finished yet" not in batch.html("crash")
    assert "<samp>Fine." in batch.html("typo")


def test_repairs_and_holds_are_in_a_students_words(batch):
    assert "as released: the check of the task in “Shares”." in batch.page("repaired")
    assert "hw.ipynb cannot be graded: it is cut short or damaged." in batch.page("cut")


def test_no_path_of_the_grading_machine_is_shown(batch):
    page = batch.page("paths")
    assert "To exit" in page
    assert "Line 3 open('a/b')" in page
    assert not any(path in page for path in (sys.prefix, f"{tempfile.gettempdir()}/", "/lib/"))


def test_a_picture_that_the_notebook_saves_is_shown_where_it_is_named(batch):
    assert batch.html("saved").count(f'<img src="data:image/png;base64,{PNG}"') == 2
    assert "cannot be shown" not in batch.page("saved")


@pytest.mark.parametrize(("backend", "left_open"), [("notebook", 1), ("qt", 0)])
def test_a_figure_is_shown_once_whatever_backend_was_asked_for(batch, backend, left_open):
    assert batch.html(backend).count('<img src="data:image/png') == 1
    assert f"Open figures: {left_open}" in batch.page(backend)
    assert not re.search("Warning|Error", batch.page(backend))
