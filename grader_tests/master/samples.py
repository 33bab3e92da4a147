"""Small masters, built by the real release steps."""

import tempfile
from functools import cache
from pathlib import Path

from grader_tests.courses import (
    REPOSITORY,
    Workspace,
    answer,
    block,
    check,
    code,
    given,
    hidden,
    text,
    written,
)
from nbcloze.course.assignment import Assignment
from nbcloze.course.folder import Course
from nbcloze.master.loading import load_master

SHIPPED = ("penguins", "classifiers", "kmeans", "logistic")


def plain_cells():
    """As for stock nbgrader: 1 + 2 + 4 automatic points, and 8 for staff to give."""
    return [
        text("# Averages\nWork through the three questions in order, and run each test."),
        given("data", "import math\nnumbers = [3, 5, 10]"),
        text("Add up the numbers, and call the result `total`."),
        answer("total", block("total = sum(numbers)")),
        check("total_test", "assert total > 0\n" + hidden("assert total == 18  # SECRET"), 1),
        text("Write a function that gives the mean of any list."),
        answer("mean", "def mean(values):\n" + indented("return sum(values) / len(values)")),
        check(
            "mean_test",
            "assert callable(mean)\n"
            + hidden("assert abs(mean([4001, 4002]) - 4001.5) < 1e-9, 'SECRET: 4001.5'"),
            2,
        ),
        text("Make a list of the squares."),
        answer("squares", block("squares = [each**2 for each in numbers]")),
        check(
            "squares_test",
            "assert len(squares) == 3\n" + hidden("assert math.isclose(sum(squares), 134)"),
            4,
        ),
        text("Why is the mean larger than the median?"),
        written("why", "SECRET: ten pulls it up.", 8),
        code("# Try things out here."),
    ]


def cloze_cells():
    """The same questions and points, as three parts with blanks and `expect`."""

    def expects(source):
        return hidden(f"from nbcloze import expect\n{source}")

    return [
        text("# Averages\nWork through the three parts in order, and run each test."),
        given("data", "import math\nnumbers = [3, 5, 10]"),
        text("<!-- nbcloze: part -->\n## Adding up"),
        answer(
            "total",
            block("total = sum(numbers)  # BLANK: numbers\n# WRONG: numbers[1:]\n# HINT: Use all."),
        ),
        check("total_test", "print('Checked.')\n" + expects("expect(total)  # SECRET"), 1),
        text("<!-- nbcloze: part -->\n## The mean"),
        answer(
            "mean",
            "def mean(values):\n"
            + indented("return sum(values) / len(values)  # BLANK: len(values)"),
        ),
        check("mean_test", expects("expect(mean([4001, 4002]), 4001.5, hint='Divide.')"), 2),
        text("<!-- nbcloze: part -->\n## The squares"),
        answer("squares", block("squares = [each**2 for each in numbers]  # BLANK: each**2")),
        check("squares_test", expects("expect(squares)\nexpect(sum(squares), 134)"), 4),
        text("Why is the mean larger than the median?"),
        written("why", "SECRET: ten pulls it up.", 8),
        code("# Try things out here."),
    ]


def bare_cells():
    """No text, and stubs that all look alike: the least that matching can be given."""
    return [
        answer("area", block("area = 3 * 4")),
        check("area_test", hidden("assert area == 12"), 1),
        answer("volume", block("volume = area * 5")),
        check("volume_test", hidden("assert volume == 60"), 2),
        written("first", points=1),
        answer("sides", block("sides = sorted([5, 4, 3])")),
        check("sides_test", hidden("assert sides == [3, 4, 5]"), 4),
        written("second", points=1),
    ]


def indented(solution):
    return "\n".join(f"    {line}" for line in block(solution).split("\n"))


def master_of(cells):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder, "course"))
        workspace.write_master(cells)
        assignment = workspace.assignment()
        return load_master(assignment.notebooks["hw"], assignment.preprocessing)


@cache
def sample(name):
    if name in SHIPPED:
        return Assignment(Course.open(REPOSITORY), name).masters[0]
    return master_of({"plain": plain_cells, "cloze": cloze_cells, "bare": bare_cells}[name]())
