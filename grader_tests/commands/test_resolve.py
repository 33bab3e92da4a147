"""Ending holds with `nbcloze resolve`, and how `status` lists them."""

import pytest

from grader_tests.batches import Batch, Files, put
from grader_tests.courses import answer, block, check, given, small_master, text, written
from nbcloze.commands.resolve import resolve
from nbcloze.course.status import State
from nbcloze.errors import NbclozeError
from nbcloze.results import Cause

AUTOMATIC = small_master()[:-1]


def results(workspace):
    return {student: (each.state, each.score) for student, each in workspace.statuses().items()}


def rivals(workspace, total):
    """Two downloads with different answers: the first is the best guess."""
    first, second = workspace.work(total=total), workspace.work(total="total = 7")
    return Files({"hw.ipynb": first, "hw (1).ipynb": second})


@pytest.fixture
def held(workspace):
    workspace.write_master(AUTOMATIC)
    class_ = {
        "ann": rivals(workspace, "total = 6"),
        "bob": rivals(workspace, "total = 5"),
        "cat": b"%PDF-1.7",
        "dan": workspace.work(),
    }
    Batch.grade(workspace, class_)
    return workspace


def test_status_lists_each_cause_once_with_its_students_and_its_command(held):
    printed = " ".join(held.run("nbcloze", "status").split())
    assert "2 students: hw.ipynb and hw (1).ipynb hold different answers (ann, bob)" in printed
    assert "nbcloze resolve hw --cause unclear" in printed
    assert printed.index("--cause unclear") < printed.index("nbcloze resolve hw --student cat")


def test_by_student_and_then_by_cause(held):
    assert [each.student.id for each in resolve(held.assignment(), student="bob")] == ["bob"]
    assert results(held)["ann"] == (State.HELD, None)
    assert "<strong>3</strong> / 5" in held.page("bob")
    assert "hw: 1 graded" in held.run("nbcloze", "resolve", "hw", "--cause", "unclear")
    assert results(held) == {
        "ann": (State.GRADED, 5),
        "bob": (State.GRADED, 3),
        "cat": (State.HELD, None),
        "dan": (State.GRADED, 5),
    }


def test_it_survives_a_regrade_and_ends_when_the_work_changes(held):
    resolve(held.assignment(), cause="unclear")
    held.submit("bob", held.work(total="total = 4"))
    held.grade(force=True)
    assert results(held)["ann"] == (State.GRADED, 5)
    assert results(held)["bob"] == (State.HELD, None)


def test_it_says_why_there_is_nothing_to_resolve(held):
    held.submit("ann", held.work(total="total = 4"))
    for options, message in [
        ({"student": "eve"}, "No student has the id 'eve'"),
        ({"student": "dan"}, "dan is not held in hw, but graded"),
        ({"student": "ann"}, "ann is not held in hw, but out of date"),
        ({"cause": "plotly"}, "The causes are: unclear, unreadable"),
    ]:
        with pytest.raises(NbclozeError, match=message):
            resolve(held.assignment(), **options)


@pytest.fixture
def grown(workspace):
    """Two questions were added after collection. A later test needs the first one's answer."""
    workspace.write_master(AUTOMATIC)
    class_ = {
        "right": put(workspace.work(), "squares_test", "print(squares)"),
        "wrong": workspace.work(total="total = 5"),
    }
    workspace.write_master(
        [
            *AUTOMATIC[:4],
            answer("mean", block("mean = 2")),
            check("mean_test", "assert mean == 2"),
            given("twice", "twice = 2 * mean"),
            *AUTOMATIC[4:],
            check("later_test", "assert twice == 4"),
            text("Why is the mean useful?"),
            written("why", points=4),
        ]
    )
    Batch.grade(workspace, class_ | {"newer": workspace.work(mean="mean = 3", why="")})
    return workspace


def test_an_added_question_leaves_only_itself_open(grown):
    assert results(grown) == {
        "newer": (State.GRADED, 5),
        "right": (State.AWAITING, 5),
        "wrong": (State.AWAITING, 3),
    }
    for student in ("right", "wrong"):
        status = grown.statuses()[student]
        assert {name for _, name in status.open_cells} == {"mean_test", "later_test", "why"}
        assert ({hold.cause for hold in status.holds}, status.repairs) == ({Cause.ADDED}, [])
    assert "<strong>3</strong> / 11" in grown.page("wrong")
    assert "your copy of the homework did not have" in grown.page("wrong")


def test_one_command_settles_added_questions_at_no_points(grown):
    resolve(grown.assignment(), cause="added")
    assert results(grown)["right"] == (State.GRADED, 5)
    assert results(grown)["wrong"] == (State.GRADED, 3)


def test_one_command_gives_everyone_the_points_of_added_questions(grown):
    grown.mark("wrong", "why", 1)
    grown.run("nbcloze", "resolve", "hw", "--cause", "added", "--full-marks")
    grown.grade(force=True)
    assert results(grown) == {
        "newer": (State.GRADED, 5),
        "right": (State.GRADED, 11),
        "wrong": (State.GRADED, 6),
    }
    grown.submit("right", grown.work(mean="mean = 3"))
    grown.grade()
    assert results(grown)["right"][0] is State.AWAITING
