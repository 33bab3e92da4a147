"""Small masters, sound and weak, audited on the real engine."""

import shutil
from contextlib import closing
from importlib.resources import files

import pytest

from grader_tests.courses import answer, block, check, given, hidden, small_master, text, written
from nbcloze.audit.checks import Kind
from nbcloze.audit.leaks import leaks
from nbcloze.commands.audit import audit
from nbcloze.commands.init import add_example
from nbcloze.execution.local import ExecutorSettings, LocalExecutor

PART = "<!-- nbcloze: part -->\n## "
EXPECT = "from nbcloze import expect\n"


@pytest.fixture(scope="module")
def engine():
    with closing(LocalExecutor(ExecutorSettings(), 1)) as executor:
        yield executor


@pytest.fixture
def results(workspace, engine):
    def results(*cells):
        if cells:
            workspace.write_master(cells)
        ((_, found),) = audit(workspace.assignment(), engine)
        return found

    return results


@pytest.fixture
def findings(results):
    def findings(*cells, kind=None):
        found = (each for each in results(*cells) if each.finding and kind in (None, each.kind))
        return [(each.cell.grade_id, each.line, each.finding) for each in found]

    return findings


@pytest.fixture
def leaked(workspace):
    def leaked(*cells):
        workspace.write_master(cells)
        (master,) = workspace.assignment().masters
        return [(cell.grade_id, line, finding) for cell, line, finding in leaks(master)]

    return leaked


def depth(known="", test="assert depth == 3"):
    return answer("depth", block(f"depth = 3  # BLANK: 3\n{known}")), check("test", hidden(test))


def test_the_example_master_passes_every_kind_of_check(workspace, results):
    add_example(workspace.root / "source" / "hw", "hw")
    found = results()
    assert {each.kind for each in found} == set(Kind)
    assert [each.finding for each in found if each.finding] == []


def test_a_sound_plain_nbgrader_master_has_no_findings(findings):
    squares = '''
        def squares(n: int) -> list:
            """The squares of the numbers from 1 to n."""
            ### BEGIN SOLUTION
            if n < 1:
                raise ValueError("n must be 1 or more")
            print("counting to", n + 0)
            return [i**2 for i in range(1, n + 1)]
            ### END SOLUTION
    '''
    tests = """
        assert squares(1) == [1]
        try:
            squares(0)
        except ValueError:
            pass
        else:
            raise AssertionError("did not raise")
    """
    assert not findings(
        text("Write `def squares(n: int) -> list:`. The squares of the numbers from 1 to n."),
        answer("squares", squares),
        check("visible", tests),
        answer("mean", "mean = sum(squares(3)) / 3"),
        answer("notes", block("# Nothing is needed here.")),
        check("mean_test", hidden("assert abs(mean - 4.667) < 0.01\nassert 0.0 < mean <= 4.9")),
        check("late", hidden("assert squares(4) == [1, 4, 9, 16]")),
        written("why"),
    )


def test_nbgraders_own_example_has_no_findings(workspace, results):
    example = files("nbgrader") / "docs/source/user_guide/source/ps1/problem1.ipynb"
    (folder := workspace.root / "source" / "hw").mkdir()
    shutil.copy(example, folder)
    found = results()
    assert sum(each.kind is Kind.MUTANT for each in found) > 10
    assert [each.finding for each in found if each.finding] == []


def test_a_master_that_fails_its_own_test_is_reported_with_the_cause(findings):
    assert findings(given("data", "size = 1 / 0"), *depth(test="assert depth == size")) == [
        ("data", 0, "the master stops here: ZeroDivisionError: division by zero"),
        (
            "test",
            0,
            "the master fails this test: line 2 (assert depth == size): "
            "NameError: name 'size' is not defined",
        ),
    ]


def test_a_test_that_ignores_the_answer_is_reported_without_listing_every_mutant(findings):
    assert findings(answer("sum", block("x = 1 + 2")), check("test", "assert 1 + 1 == 2")) == [
        ("sum", 2, "leaving this empty costs nothing"),
        ("test", 0, "the untouched release earns points"),
    ]


def test_an_answer_that_only_a_later_part_tests_costs_nothing(findings):
    """A later part is marked again with the master's earlier answers."""
    assert findings(
        text(f"{PART}One"),
        answer("early", block("early = True")),
        text(f"{PART}Two"),
        answer("late", block("late = True")),
        check("test", hidden("assert early and late")),
    ) == [("early", 2, "leaving this empty costs nothing")]


def test_survivors_are_named_by_cell_line_and_change(findings):
    assert findings(*depth(test="assert 3 <= depth <= 5")) == [("depth", 2, "survives: 3 -> 4")]


def test_a_survivor_is_found_when_the_test_needs_a_cell_that_it_does_not_name(findings):
    setup = given("setup", "from pathlib import Path"), given("file", "Path('data').touch()")
    cells = depth(test="assert Path('data').exists() and 3 <= depth <= 5")
    assert findings(*setup, *cells) == [("depth", 2, "survives: 3 -> 4")]


def test_a_survivor_is_found_when_it_needs_a_cell_that_the_master_does_not(findings):
    assert findings(
        given("train", "rows_train = [1, 2]"),
        given("held_back", "rows_test = []"),
        given("more", "rows_test.extend([3, 4])"),
        answer("size", block("size = len(rows_train)  # BLANK: rows_train")),
        check("test", hidden("assert size == 2")),
    ) == [("size", 2, "survives: rows_train -> rows_test")]


def test_a_survivor_that_is_declared_right_is_no_finding(findings):
    assert findings(*depth("# RIGHT: 4", "assert 3 <= depth <= 5")) == []


def test_an_equivalent_mutant_is_excused_by_pasting_the_change(findings):
    def master(comment):
        source = f"""
            def larger(a, b):
                ### BEGIN SOLUTION
                if a > b:{comment}
                    return a
                return b
                ### END SOLUTION
        """
        return answer("larger", source), check("test", "assert larger(1, 2) == larger(2, 1) == 2")

    assert findings(*master("")) == [("larger", 3, "survives: a > b -> a >= b")]
    assert findings(*master("  # SAME: a > b -> a >= b")) == []


def test_a_mutant_that_never_ends_is_caught(results):
    source = f"stop = True\nwhile not stop:\n    pass\n{block('while not stop: pass')}\ndone = 1"
    found = results(answer("loop", source), check("test", hidden("assert done")))
    assert {each.finding for each in found if each.kind is Kind.MUTANT} == {""}


def test_a_right_answer_that_loses_points_is_reported_with_the_check(findings):
    assert findings(*depth("# RIGHT: 1 + 2\n# RIGHT: 3.5", EXPECT + "expect(depth)")) == [
        ("depth", 4, "the right answer 3.5 loses points in cell 'test' (depth: 3.5)")
    ]


def test_a_wrong_answer_must_lose_points_and_have_a_hint(findings):
    known = "# WRONG: 2\n# WRONG: 3.0\n# HINT: Count again.\n# WRONG: 4"
    assert findings(*depth(known)) == [
        ("depth", 4, "the wrong answer 3.0 keeps full marks"),
        ("depth", 6, "the wrong answer 4 has no hint"),
    ]


def test_a_hint_that_no_student_would_see_is_reported(findings):
    assert findings(
        *depth("# WRONG: 4\n# HINT: Too deep.", "assert depth > 0"),
        answer("double", block("double = depth + depth")),
        check("double_test", hidden("assert double == 6")),
        kind=Kind.WRONG,
    ) == [("depth", 3, "the wrong answer 4 does not draw its hint")]


@pytest.mark.parametrize(("seeding", "steady"), [("", False), ("random.seed(5)", True)])
def test_a_test_that_depends_on_the_seed_is_reported(findings, seeding, steady):
    finding = ("test", 0, "the master's answers lose points with another random seed: 1, 2, 3")
    assert findings(
        given("setup", f"import random\n{seeding}"),
        answer("draw", block("draw = random.random()")),
        check("test", hidden(EXPECT + "expect(draw)")),
    ) == ([] if steady else [finding])


@pytest.mark.parametrize(
    ("test", "on_edge"),
    [
        ("expect(share, 0.9, within=0.0101)", True),
        ("expect(share, 0.9, within=0.02)", False),
        ("expect(share, at_least=0.91)", True),
        ("expect(share, at_most=0.95)", False),
        ("expect(share / share, at_most=1)", False),
        ("assert abs(share - 0.9) < 0.0101", True),
        ("assert 0.0101 > abs(share - 0.9)", True),
        ("assert math.isclose(\n    share, 0.9, abs_tol=0.0101\n)", True),
        ("assert 0.9099 < share <= 1.0", True),
        ("assert 0.9 < share and abs(share) < 1", False),
        ("assert sum(each > 0.9099 for each in [share]) == 1", False),
    ],
)
def test_a_knife_edge_is_reported(findings, test, on_edge):
    found = findings(
        given("share", "import math\nshare = 0.91"), check("test", hidden(EXPECT + test))
    )
    edges = [cell for cell, _, finding in found if finding.startswith("the master only just")]
    assert edges == ["test"] * on_edge


def test_leaks_are_findings(findings):
    source = f"# Try: total = 1 + 2 + 3 + 4\n{block('total = 1 + 2 + 3 + 4')}"
    assert findings(answer("total", source), check("test", hidden("assert total == 10"))) == [
        ("total", 3, "this line of the solution also stands in the release")
    ]


SOLUTION = """
    ordered = sorted(values, reverse=True)
    middle = ordered[len(ordered) // 2]
    spread = max(values) - min(values)
"""


@pytest.mark.parametrize(
    ("cell", "lines"),
    [
        (text("Use `middle = ordered[ len(ordered)//2 ]`."), [3]),
        (given("old", "# spread = max(values) - min(values)"), [4]),
        (given("example", "ordered = sorted(values, reverse=True)"), []),
        (given("copy", SOLUTION), [2, 3, 4]),
    ],
)
def test_a_solution_line_leaks_unless_it_is_a_worked_example(leaked, cell, lines):
    assert [line for _, line, _ in leaked(cell, answer("work", block(SOLUTION)))] == lines


def test_a_task_that_quotes_the_value_to_return_leaks(leaked):
    source = "def mean(values):\n    return sum(values) / len(values)"
    cells = text("Write `mean(values)`, which is `sum(values) / len(values)`."), answer("f", source)
    assert [line for _, line, _ in leaked(*cells)] == [2]


def test_a_model_answer_in_the_question_leaks(leaked):
    model = "Because the mean uses every value."
    assert [cell for cell, *_ in leaked(text(f"Why? {model}"), written("why", model))] == ["why"]


def test_a_hidden_test_that_is_also_visible_leaks(leaked):
    same, other = (f"assert all(\n    [f({n}) == {n}]\n)" for n in (10, 20))
    assert leaked(check("test", f"{same}\n{hidden(f'{other}; pass')}\n{hidden(same)}")) == [
        ("test", 10, "this hidden test also stands in the release")
    ]


@pytest.mark.parametrize(
    ("line", "blank", "visible", "spelt"),
    [
        ("depth = 3", "3", "assert depth == 3", True),
        ("depth = 3", "3", "assert_equal(depth, 3)", True),
        ("depth = 3", "3", "print(round(x[3] * 0.3, 3), 'See Part 3')", False),
        ("k = 1", "1", "assert k == 1", True),
        ("k = 1", "1", "assert 0 <= share <= 1", False),
        ("top = table.head()", "head", "assert top.equals(table.head())", True),
        ("top = table.head()", "head", "print('Keep a cool head')", False),
        ("plot(hue='species')", "species", "assert hue == 'species'", True),
        ("plot(hue='species')", "species", "print('One colour for each species?')", False),
        ("step = rate * grad(x)", "grad(x)", "assert step == rate * grad( x )", True),
    ],
)
def test_a_visible_check_must_not_spell_out_a_blank(leaked, line, blank, visible, spelt):
    cells = answer("work", block(f"{line}  # BLANK: {blank}")), check("test", visible)
    finding = ("test", 1, f"the visible check spells out the answer {blank}")
    assert leaked(*cells) == [finding] * spelt


def test_the_command_prints_a_table_and_exits_with_zero_for_a_sound_master(workspace):
    workspace.write_master(small_master())
    printed = workspace.run("nbcloze", "audit", "--jobs", 1)
    row = next(line.split() for line in printed.split("\n") if "total_test" in line)
    assert row == ["total_test", "1/1", "2/2", "-", "-", "3/3", "2/2", "2/2"]
    assert "no findings" in printed


def test_the_command_names_each_finding_and_exits_with_one(workspace):
    workspace.write_master([text(f"{PART}Trees"), *depth(test="assert 3 <= depth <= 5")])
    printed = workspace.run("nbcloze", "audit", "hw", "--jobs", 1, expect=1)
    assert "2/3" in next(line for line in printed.split("\n") if "Trees" in line)
    assert "hw, cell 'depth', line 2: survives: 3 -> 4" in printed
