import ast

import pytest

from grader_tests.courses import answer, block, check, given
from nbcloze.grading.mutants import mutants


@pytest.fixture
def mutate(workspace):
    """The mutants of an answer cell that follows some given code."""

    def mutate(source, before="pass"):
        cells = [given("given", before), answer("work", source), check("test", "assert True")]
        workspace.write_master(cells)
        (master,) = workspace.assignment().masters
        (slot,) = master.answers
        found = [(gap, mutant) for gap in slot.cloze.gaps for mutant in mutants(master, slot, gap)]
        for gap, mutant in found:
            code = slot.cloze.fill({gap: mutant.text})
            assert ast.dump(ast.parse(code)) != ast.dump(ast.parse(slot.solved))
        return [mutant for _, mutant in found]

    return mutate


def changes(found):
    return {mutant.change for mutant in found}


@pytest.mark.parametrize(
    ("line", "blank", "texts"),
    [
        ("f(depth=3, seed=7)", "3", {"2", "4", "6"}),
        ("f(size=0.2)", "0.2", {"0.25", "0.1", "1.2"}),
        ("f(size=0.0)", "0.0", {"1"}),
        ("f(shuffle=True)", "True", {"False"}),
        ("f(X_train)", "X_train", {"X_test", "y_train"}),
        ("table.head()", "head", {"tail", "sample", "describe"}),
        ("f('bill_depth')", "bill_depth", {"bill_length"}),
        ("f(kernel='rbf')", "rbf", {"linear", "poly"}),
        ("f(X_train < 3)", "<", {"<=", ">"}),
        ("f(grad)", "grad", {"cost"}),
        ("print('é', 5)", "5", {"4", "6", "10"}),
        ("f(math.inf)", "math.inf", {"None"}),
        ("table.unheard_of()", "unheard_of", {"something_else"}),
    ],
)
def test_a_blank_is_changed_and_nothing_around_it(mutate, line, blank, texts):
    before = """
        X_train = X_test = y_train = colour = "bill_length"
        def cost(x): ...
        def grad(x): ...
    """
    assert {m.text for m in mutate(block(f"{line}  # BLANK: {blank}"), before)} == texts


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("x = f(a, b)", "f(a, b) -> f(b, a)"),
        ("x = a + b", "a + b -> a - b"),
        ("x = (a + b) / c", "(a + b) / c -> c / (a + b)"),
        ("x = a and b", "a and b -> a or b"),
        ("x = not a", "not a -> a"),
        ("x = -(a + b)", "-(a + b) -> (a + b)"),
        ("x += a", "x += a -> x -= a"),
        ("x = sum(a)", "sum -> max"),
        ("x = 2 * abs(a - b)", "abs(a - b) -> (a - b)"),
        ("model.fit(a)", "model.fit(a) -> pass"),
        ("x = [1, 1 + a]", "1 + a -> 2 + a"),
        ("%time x = 1\ny = 3", "3 -> 4"),
    ],
)
def test_a_block_is_changed_in_one_place(workspace, code, change):
    workspace.write_master([answer("work", block(code))])
    (master,) = workspace.assignment().masters
    (slot,) = master.answers
    assert change in changes(mutants(master, slot, *slot.cloze.gaps))


@pytest.mark.parametrize(
    "code",
    [
        "print('total', 1 + 2)",
        "raise ValueError(1 + 2)",
        "x = Model(random_state=0, n_jobs=2)",
        "x = np.array_equal(a, b)",
        "x = a.reshape(-1)",
        "x = f(axis=-1)",
        "x: Literal[3] = f()",
        "plt.figure(3)",
    ],
)
def test_what_a_student_may_freely_choose_is_left_alone(mutate, code):
    assert mutate(block(code)) == []


@pytest.mark.parametrize("code", ["x = (a - b) ** 2", "x = abs(a - b)"])
def test_a_difference_is_not_turned_round_where_its_sign_is_lost(mutate, code):
    found = changes(mutate(block(code)))
    assert "a - b -> a + b" in found
    assert "a - b -> b - a" not in found


def test_only_names_in_scope_are_tried(mutate):
    before = "rate = 1\ndef other(rate_a):\n    rate_b = [rate_c for rate_c in rate_a]"
    source = f"rate_above = 2\n{block('x = rate')}\nrate_below = 3"
    assert changes(mutate(source, before)) == {"rate -> rate_above"}


def test_a_function_mixes_up_its_own_variables(mutate):
    source = """
        def first(low, high):
            ### BEGIN SOLUTION
            return low
            ### END SOLUTION
    """
    assert changes(mutate(source, "low_point = 1")) == {"low -> high"}


def test_lines_are_counted_in_the_master_past_known_answers(mutate):
    found = mutate(block("a = True\n# WRONG: a = 0\n# HINT: No.\n\nb = False"))
    assert {(m.line, m.change) for m in found} == {(2, "True -> False"), (6, "False -> True")}


def test_a_cell_without_markers_is_one_block(mutate):
    assert [(m.line, m.text) for m in mutate("# Flags\nx = True")] == [(2, "# Flags\nx = False")]


def test_a_declared_answer_is_not_tried_again(mutate):
    assert changes(mutate(block("x = 3  # BLANK: 3\n# RIGHT: 4\n# WRONG: 6"))) == {"3 -> 2"}


@pytest.mark.parametrize(
    ("comment", "left"),
    [
        ("  # SAME: 3 -> 4", {"3 -> 2", "3 -> 6"}),
        ("\n# SAME: 3->4\n# SAME: 3 -> 6", {"3 -> 2"}),
        ("  # SAME: 3 -> 4  # SAME: 3 -> 2  # any size will do", {"3 -> 6"}),
        ("  # SAME: *", set()),
    ],
)
def test_same_excuses_changes_to_its_own_line_only(mutate, comment, left):
    found = mutate(block(f"a = 3{comment}\nb = 3"))
    assert changes(m for m in found if m.line == 2) == left
    assert len([m for m in found if m.line > 2]) == 3


def test_a_long_block_gets_a_steady_sample_from_every_line(mutate):
    lines = [f"x{n} = {n + 10} * {n + 30} - {n + 50}" for n in range(12)]
    found = mutate(block("\n".join(lines)))
    assert len(found) == 30
    assert {mutant.line for mutant in found} == set(range(2, 14))

    lines[0] += f"  # SAME: {found[0].change}"
    assert changes(mutate(block("\n".join(lines)))) == changes(found[1:])
