"""Assignments with several notebooks, extra files, and more than one release."""

import json

import pytest

from grader_tests.batches import Batch, Files, unlabelled, zipped
from grader_tests.courses import Workspace, answer, block, check, given, hidden, small_master, text
from nbcloze import limits
from nbcloze.course.status import State

TOOLS = "def triple(n):\n    return 3 * n"


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    settings = "c.Autograde.exclude_overwriting = {'hw': ['tools.py']}"
    workspace = Workspace(tmp_path_factory.mktemp("several") / "course", settings)
    first = [
        text("# Doubling\nWrite the function that the second notebook uses."),
        answer("double", block("def double(n):\n    return 2 * n")),
        check("double_test", hidden("assert double(21) == 42  # SECRET"), 1),
    ]
    second = [
        text("# Using it\nThis notebook runs the first, and imports your tools."),
        given("run", "%run one.ipynb\nstart = int(open('data/start.txt').read())"),
        answer("twice", block("twice = double(start)")),
        check("twice_test", hidden("assert twice == 10"), 2),
        check("tools_test", hidden("from tools import triple\nassert triple(2) == 6"), 4),
    ]
    source = workspace.write_master(first, notebook="one").parent
    workspace.write_master(second, notebook="two")
    (source / "tools.py").write_text(TOOLS)
    (source / "data").mkdir()
    (source / "data" / "start.txt").write_text("5")
    one, two = workspace.work(notebook="one"), workspace.work(notebook="two")
    right = {"one.ipynb": one, "two.ipynb": two, "tools.py": TOOLS}

    def but(notebook, **answers):
        return right | {f"{notebook}.ipynb": workspace.work(notebook=notebook, **answers)}

    unzipping = "import zipfile\ntwice = int(zipfile.ZipFile('d.zip').read('n'))"
    with_data_zip = but("two", twice=unzipping) | {"d.zip": zipped({"n": "10"})}
    class_ = {
        "right": right,
        "wrong_sibling": but("one", double="double = abs"),
        "prying": but("two", twice="print(open('one.ipynb').read())\ntwice = 10"),
        "own_tools": right | {"tools.py": "triple = abs"},
        "no_tools": {"one.ipynb": one, "two.ipynb": two},
        "own_data": right | {"data/start.txt": "1"},
        "own_module": but("two", twice="from mine import twice") | {"mine.py": "twice = 10"},
        "own_notebook": but("two", twice="%run extra.ipynb")
        | {
            "extra.ipynb": {
                "cells": [{**two["cells"][2], "metadata": {}, "source": "twice = 10"}],
                "metadata": {},
                "nbformat": 4,
                "nbformat_minor": 5,
            }
        },
        "swapped": right | {"one.ipynb": two, "two.ipynb": one},
        "renamed": {"a.ipynb": unlabelled(two), "b.ipynb": unlabelled(one), "tools.py": TOOLS},
        "folder": {f"My work/{name}": content for name, content in right.items()},
        "zip": {"all.zip": zipped({f"hw/{name}": content for name, content in right.items()})},
        "escaping_zip": {"all.zip": zipped(right | {"../../escaped.txt": "out"})},
        "data_zip": with_data_zip,
        "data_zip_renamed": {
            name.replace("one", "1"): each for name, each in with_data_zip.items()
        },
        "zip_beside_release": {
            "one.ipynb": workspace.work(notebook="one", solved=False),
            "two.ipynb": workspace.work(notebook="two", solved=False),
            "done.zip": zipped(right),
        },
        "clashing_names": right | {"data": "a file", ".nbcloze/x": "", "timestamp.txt/x": ""},
        "impossible_names": {"all.zip": zipped(right | {"a": "", "a/b": "", "n" * 300: ""})},
        "broken_beside_backup": right | {"two.ipynb": "", "backup.ipynb": two},
        "first_only": {"one.ipynb": one},
        "first_twice": {"one.ipynb": one, "two.ipynb": one},
        "second_broken": right | {"two.ipynb": json.dumps(two)[:200]},
        "second_as_pdf": {"one.ipynb": one, "two.pdf": "%PDF"},
    }
    return Batch.grade(workspace, {student: Files(files) for student, files in class_.items()})


@pytest.mark.parametrize(
    ("student", "score"),
    {
        "right": 7,
        "wrong_sibling": 4,
        "prying": 7,
        "own_tools": 3,
        "no_tools": 3,
        "own_data": 7,
        "own_module": 7,
        "own_notebook": 7,
        "swapped": 7,
        "renamed": 7,
        "folder": 7,
        "zip": 7,
        "escaping_zip": 7,
        "data_zip": 7,
        "data_zip_renamed": 7,
        "zip_beside_release": 7,
        "clashing_names": 7,
        "impossible_names": 7,
        "first_only": 1,
    }.items(),
)
def test_each_notebook_is_graded_beside_the_students_own_files(batch, student, score):
    assert (batch.statuses[student].score, batch.statuses[student].state) == (score, State.GRADED)


def test_a_notebook_that_was_not_handed_in_is_named(batch):
    assert batch.statuses["first_only"].repairs == ["two: This notebook was not handed in."]


@pytest.mark.parametrize(
    "student", ["first_twice", "second_broken", "second_as_pdf", "broken_beside_backup"]
)
def test_a_doubtful_notebook_is_held_while_the_other_is_graded(batch, student):
    status = batch.statuses[student]
    assert status.held_in("two")
    assert not status.held_in("one")
    assert batch.scores(student)["double_test"] == 1


def test_a_sibling_notebook_holds_no_hidden_test(batch):
    assert "2 * n" in batch.page("prying", "two")
    assert "SECRET" not in batch.page("prying", "two")


def test_nothing_is_unpacked_outside_the_students_folder(batch):
    assert not list(batch.workspace.root.parent.rglob("escaped.txt"))


def test_an_oversized_notebook_is_refused_unread(small, monkeypatch):
    monkeypatch.setattr(limits, "NOTEBOOK_BYTES", 1_048_576)
    batch = Batch.grade(small, {"big": json.dumps(small.work()) + " " * 2_000_000})
    assert "larger than the limit of 1 MB" in batch.statuses["big"].attention[0]


def test_work_on_an_older_release_is_graded_where_it_matches(workspace):
    cells = small_master()
    workspace.write_master([*cells[:4], cells[-1]])
    without_squares = workspace.work()
    old_data, old_test = given("numbers", "numbers = [6]"), check("gone", "assert total", 3)
    workspace.write_master([cells[0], old_data, *cells[2:], old_test])
    other_data = workspace.work()
    workspace.write_master(cells)
    batch = Batch.grade(workspace, {"fewer": without_squares, "other": other_data})
    assert (batch.statuses["other"].score, batch.statuses["other"].repairs) == (5, [])
    assert batch.statuses["fewer"].attention == [
        "it was made from a release without cell 'squares'"
    ]
    assert batch.scores("fewer")["total_test"] == 2
