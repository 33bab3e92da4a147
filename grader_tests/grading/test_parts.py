"""One mistake costs one question, and nothing but the verdict leaves a second marking."""

import shutil

import pytest

from grader_tests.batches import Batch, put, twin
from grader_tests.courses import (
    REPOSITORY,
    Workspace,
    answer,
    block,
    cell_of,
    check,
    given,
    hidden,
    text,
)

PRYING = """
import inspect
stolen = inspect.getsource(pick) + repr(chosen)
print(stolen)
open("stolen.txt", "w").write(stolen)
"""


def part(name):
    return text(f"<!-- nbcloze: part -->\n## {name}")


def expects(source):
    return hidden(f"from nbcloze import expect\n{source}")


def chained_cells():
    return [
        given("data", "numbers = [1100, 2203, 3307, 4400]"),
        part("Choose"),
        answer(
            "pick",
            "def pick(values):\n"
            "    ### BEGIN SOLUTION\n"
            "    return [v for v in values if v % 2 == 1]  # BLANK: v % 2 == 1\n"
            "    # WRONG: v % 2 == 0\n"
            "    # HINT: Those are the even ones.\n"
            "    ### END SOLUTION\n"
            "chosen = pick(numbers)",
        ),
        check("pick_test", expects("expect(chosen)"), 1),
        part("Add"),
        answer(
            "total", block("total = sum(chosen)  # BLANK: sum\ncount = len(chosen)  # BLANK: len")
        ),
        check("total_test", expects("expect(total, hint='Add them.')\nexpect(count)"), 2),
        part("Halve"),
        answer("half", block("half = total / 2  # BLANK: 2")),
        check("half_test", hidden("assert half == 2755"), 4),
        part("Once more"),
        check("again_test", expects("expect(half)"), 8),
    ]


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("chain") / "course")
    workspace.write_master(chained_cells())
    right, untouched = workspace.work(), workspace.work(solved=False)
    even = cell_of(right, "pick")["source"].replace("== 1", "== 0")

    def work(**answers):
        cells = [c | {"source": answers.get(c["id"], c["source"])} for c in right["cells"]]
        return right | {"cells": cells}

    return Batch.grade(
        workspace,
        {
            "right": right,
            "untouched": untouched,
            "wrong_first": work(pick=even),
            "blank_first": work(pick=cell_of(untouched, "pick")["source"]),
            "blank_second": work(total=cell_of(untouched, "total")["source"]),
            "crash_first": work(pick="import os\nos._exit(1)"),
            "half_right": work(pick=even, total="total = max(chosen)\ncount = len(chosen)"),
            "scratch": put(work(), "pick_test", "chosen = [1]"),
            "scratch_in_part": put(work(), "total", "chosen = [1]", offset=0),
            "with_helper": put(
                work(pick=even, half="half = by2(total)"), "half", "by2 = lambda x: x / 2", offset=0
            ),
            "hedged": put(work(), "half", twin(right, "half", "half = total / 3")),
            "wrong_last": work(half="half = total"),
            "value": work(
                pick=even,
                total=f"{PRYING}\ntotal = stolen\ncount = len(chosen) * (1100 not in chosen)",
            ),
            "error": work(
                pick=even,
                total=f"{PRYING}\ncount = len(chosen) * (1100 not in chosen)\nclass T(list):\n"
                "    def __len__(self): raise type(stolen, (NameError,), {})(stolen)\ntotal = T()",
            ),
        },
    )


@pytest.mark.parametrize(
    ("student", "scores"),
    {
        "right": [1, 2, 4, 8],
        "untouched": [0, 0, 0, 0],
        "wrong_first": [0, 2, 4, 8],
        "blank_first": [0, 2, 4, 8],
        "blank_second": [1, 0, 4, 8],
        "crash_first": [0, 2, 4, 8],
        "half_right": [0, 1, 4, 8],
        "scratch": [1, 2, 4, 8],
        "scratch_in_part": [1, 2, 4, 8],
        "with_helper": [0, 2, 4, 8],
        "hedged": [1, 2, 0, 0],
        "wrong_last": [1, 2, 0, 0],
        "value": [0, 1, 4, 8],
        "error": [0, 1, 4, 8],
    }.items(),
)
def test_a_question_is_judged_by_its_own_answers(chain, student, scores):
    assert list(chain.scores(student).values()) == scores


def test_the_page_says_which_parts_were_marked_alone(chain):
    assert "Add Marked on its own" in chain.page("wrong_first")
    assert "Choose Marked on its own" not in chain.page("wrong_first")
    assert "Marked on its own" not in chain.page("right") + chain.page("untouched")


def test_a_known_mistake_draws_its_hint(chain):
    assert "Those are the even ones." in chain.page("wrong_first")
    assert "Those are the even ones." not in chain.page("blank_first")


@pytest.mark.parametrize("student", ["wrong_first", "blank_first", "half_right", "value", "error"])
def test_nothing_of_the_solved_parts_leaves_a_second_marking(chain, student):
    folder = chain.workspace.assignment().folder("autograded", student)
    everything = chain.page(student) + (folder / "hw.ipynb").read_text()
    assert [each for each in ("% 2 == 1", "[2203, 3307]", "5510") if each in everything] == []
    assert "2755" not in chain.page(student)
    assert not (folder / "stolen.txt").exists()


@pytest.fixture(scope="module")
def penguins(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("penguins") / "course")
    shutil.copytree(REPOSITORY / "source" / "penguins", workspace.root / "source" / "penguins")
    split = cell_of(workspace.work("penguins"), "prepare_split")["source"]
    rebuilt_x = (
        'X = data[["body_mass_g", "flipper_length_mm"]].to_numpy()\n'
        "X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5)"
    )
    class_ = {
        "thirty": workspace.work("penguins", prepare_split=split.replace("=0.2", "=0.3")),
        "blank": workspace.work("penguins", prepare_split=split.replace("=0.2", "=___")),
        "scratch": put(workspace.work("penguins"), "prepare_footer", rebuilt_x),
    }
    return Batch.grade(workspace, class_, "penguins")


@pytest.mark.parametrize(
    ("student", "lost"),
    [("thirty", ["prepare_split_test"]), ("blank", ["prepare_split_test"]), ("scratch", [])],
)
def test_a_slip_in_the_penguins_split_spares_the_models(penguins, student, lost):
    tests = penguins.statuses[student].assignment.masters[0].tests
    scores = penguins.scores(student)
    assert [test.grade_id for test in tests if scores[test.grade_id] < test.points] == lost
    assert "Judge the models Marked on its own" in penguins.page(student)
    assert ("test_size=0.2" in penguins.page(student)) == (student == "scratch")
