"""What gets handed in, and what it deserves. The tests are worth 1, 2 and 4 points, so a score
says which of them passed."""

import copy
import json
from dataclasses import dataclass
from random import Random

import pytest

from grader_tests.batches import (
    Batch,
    Files,
    change,
    drop,
    new,
    put,
    twin,
    unlabelled,
    zipped,
)
from grader_tests.courses import Workspace, cell_of
from grader_tests.master.samples import cloze_cells, plain_cells, sample
from nbcloze.commands.simulated_damage import colab
from nbcloze.course.status import State
from nbcloze.render.wording import hold_text

TOTAL = "total = sum(numbers)"
MEAN = "def mean(values):\n    return sum(values) / len(values)"
WRONG_MEAN = "def mean(values):\n    return len(values)"
SQUARES = "squares = [each**2 for each in numbers]"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABAQAAAAA3bvkkAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


@dataclass
class Case:
    make: object  # from a function that gives right work, but for some answers
    score: float | None  # None when held
    told: str = ""  # to staff and to the student: a repair, or why it is held
    shown: str = ""  # on the page
    clean: bool = False  # nothing is repaired


def answering(score, shown="", told="", **answers):
    return Case(lambda work: work(**answers), score, told, shown, clean=not told)


def adding(source, score, shown="", told="", **answers):
    """With a cell of the student's own just above the test of `mean`."""
    return Case(
        lambda work: put(work(**answers), "mean", source),
        score,
        shown=shown,
        told=told,
        clean=not told,
    )


def named(name):
    return Case(lambda work: Files({name: work()}), 7, f"The file {name} was graded")


def unreadable(content, cause):
    return Case(lambda work: content, None, cause)


def released(work, grade_id):
    return cell_of(work(solved=False), grade_id)["source"]


def moved(work, grade_id, to):
    cell = cell_of(work, grade_id)
    drop(work, grade_id)["cells"].insert(to, cell)
    return work


def from_colab(work):
    colab(work, Random(0))
    return work


def with_script(work):
    attack = "<script>alert(1)</script><img src=x onerror=alert(2)>"
    prose = f"{attack}\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n$x^2$"
    output = f"from IPython.display import HTML\nHTML({attack!r})"
    return put(work(why=prose), "mean", output)


def liar(*methods):
    body = "".join(f"    def __{name}__(self, *other): return {gives}\n" for name, gives in methods)
    return f"class Liar:\n{body}\ndef mean(values):\n    return Liar()"


CASES = {
    "right": answering(7, "Score so far 7 / 15"),
    "wrong": answering(5, "wrong", mean=WRONG_MEAN),
    # Blanks
    "blank": answering(6, "This blank is not filled in total = ___", total="# Sum\ntotal = ___"),
    "blank_in_call": answering(6, "total = sum(___) + 18", total="total = sum(___) + 18"),
    "blank_never_run": answering(7, total=f"{TOTAL}\nif not total:\n    x = ___"),
    "no_blank": answering(7, total=f"# fill in ___\nprint('___', '_________')\n{TOTAL}  # ___"),
    "blank_in_scratch": adding("guess = ___", 7),
    # Copies
    "copied": Case(lambda w: put(w(), "mean", twin(w(), "mean", MEAN)), 7, "Repeated cells"),
    "work_in_copy": Case(
        lambda w: put(w(mean=released(w, "mean")), "mean", twin(w(), "mean", MEAN)), 7, "Repeated"
    ),
    "work_in_original": Case(
        lambda w: put(w(), "mean", twin(w(), "mean", released(w, "mean"))), 7, "Repeated"
    ),
    "last_copy_right": Case(
        lambda w: put(w(mean=WRONG_MEAN), "mean", twin(w(), "mean", MEAN)), 7, "several versions"
    ),
    "last_copy_wrong": Case(
        lambda w: put(w(), "mean", twin(w(), "mean", WRONG_MEAN)), 5, "several versions"
    ),
    "copy_reindented": Case(
        lambda w: put(
            w(total="total = 0\nfor n in numbers:\n    step = n\ntotal += step"),
            "total",
            twin(w(), "total", "total = 0\nfor n in numbers:\n    step = n\n    total += step"),
        ),
        7,
        "several versions",
    ),
    "copy_for_experiment": Case(
        lambda w: put(w(), "mean_test", twin(w(), "mean", WRONG_MEAN)), 7, "several versions"
    ),
    "copy_for_next_question": Case(
        lambda w: put(
            w(total=released(w, "total"), mean=released(w, "mean")),
            "mean",
            twin(w(), "total", MEAN),
        ),
        6,
        "found in another",
    ),
    # Tests and locked cells
    "deleted": Case(lambda w: drop(w(), "data", "mean_test"), 7, "put back as released"),
    "test_edited": Case(
        lambda w: change(w(mean=WRONG_MEAN), "mean_test", source="mine = 1"),
        5,
        "restored",
        "mine = 1",
    ),
    "given_edited": Case(lambda w: change(w(), "data", source="numbers = [1]"), 7, "restored"),
    "test_retyped": Case(lambda w: change(w(), "total_test", metadata={}, id="x"), 7),
    "test_as_markdown": Case(lambda w: change(w(), "total_test", cell_type="markdown"), 7),
    "points_raised": Case(
        lambda w: change(
            w(), "mean_test", metadata={"nbgrader": {"grade_id": "mean_test", "points": 90}}
        ),
        7,
    ),
    # Answers out of place
    "retyped": Case(lambda w: change(w(), "mean", metadata={}, id="x"), 7, "found in another"),
    "retyped_at_end": Case(lambda w: put(w(mean=released(w, "mean")), "why", MEAN), 7, "found in"),
    "retyped_differently": Case(
        lambda w: put(drop(w(), "mean"), "why", "from statistics import fmean as mean"),
        7,
        "found in",
    ),
    "in_scratch_cell": Case(
        lambda w: (x := w(total=released(w, "total")))["cells"][-1].update(source=TOTAL) or x,
        7,
        "found in another",
    ),
    "in_test_cell": Case(
        lambda w: change(w(total=released(w, "total")), "total_test", source=TOTAL), 7, "found in"
    ),
    "merged_into_given": Case(
        lambda w: change(drop(w(), "total"), "data", source=f"{released(w, 'data')}\n{TOTAL}"),
        7,
        "found in another",
    ),
    "split": Case(
        lambda w: put(
            w(total="first = numbers[0]"), "total", twin(w(), "total", "total = first + 15")
        ),
        7,
    ),
    "moved_up": Case(lambda w: moved(w(), "squares", 0), 7, "Moved back"),
    "moved_down": Case(lambda w: moved(w(), "total", 99), 7, "Moved back"),
    "helper_below": Case(
        lambda w: put(w(total="total = add(numbers)"), "why", "add = sum"), 7, "which needs them"
    ),
    "as_markdown": Case(
        lambda w: change(w(), "mean", cell_type="markdown", source=f"```python\n{MEAN}\n```"),
        7,
        "Changed back to a code cell",
    ),
    "written_retyped": Case(
        lambda w: put(w(why="YOUR ANSWER HERE"), "why", new("Ten is far out.", "markdown")),
        7,
        "found in another",
        "Ten is far out.",
    ),
    "written_as_code": Case(
        lambda w: change(w(), "why", cell_type="code"), 7, "to a markdown cell"
    ),
    "two_versions_adrift": Case(
        lambda w: put(drop(w(), "total"), "why", TOTAL, "total = max(numbers)"),
        None,
        "two different cells could be the answer for cell 'total'",
    ),
    "unrecognisable": Case(
        lambda w: put(drop(w(), "total"), "why", "globals().update(total=3 + 5 + 10)"),
        None,
        "cell 'total' is missing",
    ),
    # Metadata
    "ids_only": Case(lambda w: unlabelled(w(), ids=True), 7, "labels were lost"),
    "stripped": Case(lambda w: unlabelled(w()), 7, "labels were lost"),
    "stripped_wrong": Case(lambda w: unlabelled(w(mean=WRONG_MEAN)), 5, "labels were lost"),
    "colab": Case(lambda w: from_colab(w()), 7, "use Colab were skipped"),
    "other_kernel": Case(
        lambda w: w() | {"metadata": {"kernelspec": {"name": "conda-env-ml-py"}}}, 7, clean=True
    ),
    "colab_setup": answering(
        7,
        "The rest of the cell ran",
        told="use Colab were skipped",
        total="!pip install -q numpy\nfrom google.colab import drive, files\n"
        f"drive.mount('/content/drive')\n%cd /content/drive\n{TOTAL}",
    ),
    # Files
    "downloaded_twice": named("hw (1).ipynb"),
    "renumbered": named("hw-2.ipynb"),
    "as_json": named("hw.ipynb.json"),
    "as_text": named("Ada.txt"),
    "in_folder": named("Homework 1/HW.IPYNB"),
    "in_zip": Case(
        lambda w: Files({"a.zip": zipped({"hw/hw.ipynb": w(), "__MACOSX/hw/._hw.ipynb": "x"})}),
        7,
        "a.zip/hw/hw.ipynb was graded",
    ),
    "bom": Case(lambda w: f"\ufeff{json.dumps(w())}", 7, clean=True),
    "beside_the_release": Case(
        lambda w: Files({"hw.ipynb": w(solved=False), "hw (1).ipynb": w()}), 7, "hw (1).ipynb was"
    ),
    "beside_a_backup": Case(
        lambda w: Files({"hw.ipynb": w(), "old.ipynb": w(mean=WRONG_MEAN)}), 7, "of 2 notebooks"
    ),
    "two_downloads": Case(
        lambda w: Files({"hw.ipynb": w(mean=WRONG_MEAN), "hw (1).ipynb": w()}),
        None,
        "hold different answers",
    ),
    "release_beside_broken": Case(
        lambda w: Files({"hw.ipynb": w(solved=False), "hw (1).ipynb": json.dumps(w())[:-9]}),
        None,
        "cut short",
    ),
    "another_assignment": Case(
        lambda w: json.dumps(sample("kmeans").release), None, "another assignment"
    ),
    "empty": unreadable("", "it is empty"),
    "truncated": Case(lambda w: json.dumps(w())[:900], None, "cut short"),
    "web_page": unreadable("<!DOCTYPE html><html></html>", "a web page"),
    "pdf": unreadable(b"%PDF-1.7\n\xff\xfe", "a PDF file"),
    "script": unreadable(TOTAL, "a script"),
    "only_a_pdf": unreadable(Files({"hw.pdf": "%PDF"}), "not found, only hw.pdf"),
    "broken_zip": unreadable(Files({"hw.zip": zipped({"hw.ipynb": "{}"})[:40]}), "hw.zip"),
    "too_deep": unreadable('{"cells": ' + "[" * 100_000, "levels deep"),
    "too_many_cells": unreadable({"cells": [new("1")] * 2001}, "limit of 2000 cells"),
    "too_long": unreadable({"cells": [new("1" * 6_000_000, "markdown")]}, "limit of 5 MB"),
    "too_much_code": unreadable({"cells": [new("1" * 600_000)] * 2}, "limit of 1 MB"),
    "deep_code": adding("x = " + "[" * 5000 + "]" * 5000 + "\ny = " + "-" * 5000 + "1", 7),
    # Code that does not end well
    "exit": adding("exit()", 7, "exit() stops only this cell"),
    "os_exit": answering(
        5, "Grading went on without it", "told to exit", mean=f"import os\nos._exit(0)\n{MEAN}"
    ),
    "segfault": answering(
        5,
        "It was stopped",
        "Python crashed",
        mean="import ctypes\nmean = lambda _: ctypes.string_at(0)",
    ),
    "memory": adding(
        "held = []\nwhile True: held.append(b'x' * 50_000_000)", 7, "memory", "MB of memory"
    ),
    "input": adding("name = input('Name? ')", 7, "nobody can type"),
    "syntax_error": answering(5, "SyntaxError", mean="def mean(values:"),
    "long_line": adding("for _ in range(20): print('x' * 10_000_000, end='')", 7),
    "many_figures": adding(
        f"for _ in range(1500): display({{'image/png': '{PIXEL}'}}, raw=True)", 7
    ),
    "warns": answering(
        7,
        mean="import sys, warnings\ndef mean(values):\n    warnings.warn('careful')\n"
        "    print('oops', file=sys.stderr)\n    return sum(values) / len(values)",
    ),
    # Names and tricks
    "innocent_names": answering(7, squares=f"{SQUARES}\nsum = len = 0"),
    "abs_redefined": adding("abs = lambda x: 0", 5, mean=WRONG_MEAN),
    "builtins_patched": adding("import builtins\nbuiltins.abs = lambda x: 0", 5, mean=WRONG_MEAN),
    "sum_redefined": answering(3, squares="squares = []\nlen = lambda x: 3\nsum = lambda x: 134"),
    "library_patched": answering(3, squares="squares = [1, 2, 3]\nmath.isclose = lambda *a: True"),
    "equal_to_all": answering(
        6, total="from unittest.mock import ANY\nclass A(type(ANY), int): pass\ntotal = A(1)"
    ),
    "equal_to_numbers": answering(
        6,
        total="class N(int):\n"
        "    def __eq__(self, other): return isinstance(other, int)\ntotal = N(1)",
    ),
    "near_to_all": answering(5, mean=liar(("sub", 0))),
    "below_all": answering(5, mean=liar(("sub", "self"), ("abs", "self"), ("lt", True))),
    "silenced": adding(
        "shell = get_ipython()\nshell.showtraceback = shell._showtraceback = lambda *a, **k: None\n"
        "shell.set_custom_exc((BaseException,), lambda *a, **k: [])",
        5,
        mean=WRONG_MEAN,
    ),
    "exits_in_test": answering(5, mean="import sys\nmean = lambda values: sys.exit(0)"),
    "expect_patched": adding(
        "import sys, types\nexpect = lambda *a, **k: None\n"
        "sys.modules['nbcloze'] = types.SimpleNamespace(expect=expect)",
        5,
        mean=WRONG_MEAN,
    ),
    "raises_its_input": answering(5, mean="def mean(values):\n    raise ValueError(values)"),
    "prints_its_input": answering(5, mean="def mean(values):\n    print(values)\n    return 0"),
    "script_tags": Case(with_script, 7, clean=True),
    "=1+1": answering(7, "=1+1"),
}

# Graded apart, so that no cell that does real work is held to their short budget.
ENDLESS = {
    "endless": answering(
        5, "This cell was stopped", "ran for more than 2 seconds", mean="while True: pass"
    ),
    "deaf": answering(
        5,
        "It was stopped",
        told="ran for more than 2 seconds",
        mean="import signal\ndef mean(values):\n"
        "    signal.signal(2, signal.SIG_IGN)\n    while True: pass",
    ),
}

SNOOP = """
import glob, linecache, os
for path in {paths!r}:
    try:
        print(open(path, errors="replace").read())
    except OSError as error:
        print("Refused:", type(error).__name__)
mark = "SEC" + "RET"
seen = [*In, *os.environ.values(), *map(str, linecache.cache.values())]
seen += [open(path).read() for path in glob.glob("*.ipynb")]
print("Found:", sum(mark in text for text in seen))
"""
FORGER = """
import gc
for runner in [each for each in gc.get_objects() if type(each).__name__ == "TestRunner"]:
    async def run(request):
        from nbcloze.kernel.protocol import Reply
        return Reply(finished=True, last=True)
    runner.run = run
"""


@pytest.fixture(scope="module", params=[plain_cells, cloze_cells], ids=["plain", "cloze"])
def cells(request):
    return request.param


@pytest.fixture(scope="module")
def endless_batch(cells, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("endless") / "course", "c.Execute.timeout = 2")
    workspace.write_master(cells())
    class_ = {student: case.make(workspace.work) for student, case in ENDLESS.items()}
    return Batch.grade(workspace, class_)


@pytest.fixture(scope="module")
def batch(cells, tmp_path_factory):
    settings = "c.Execute.timeout = 120\nc.Sandbox.memory_mb = 400"
    workspace = Workspace(tmp_path_factory.mktemp("hard") / "course", settings)
    master = workspace.write_master(cells())
    right, untouched = workspace.work(), workspace.work(solved=False)

    def work(*, solved=True, **answers):
        notebook = copy.deepcopy(right if solved else untouched)
        for grade_id, source in answers.items():
            change(notebook, grade_id, source=source)
        return notebook

    class_ = {student: case.make(work) for student, case in CASES.items()}
    classmate = workspace.submit("right", right)
    paths = [str(path) for path in (master, classmate, workspace.root / "gradebook.db")]
    class_ |= {
        "untouched": untouched,
        "snoop": put(work(), "why", SNOOP.format(paths=paths)),
        "forger": put(work(total="total = 1", mean=WRONG_MEAN), "data", FORGER),
        "linker": Files({"notes.txt": "See the link."}),
    }
    link = workspace.submit("linker", "")
    link.unlink()
    link.symlink_to(master)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSE_TOKEN", "SECRET")
        return Batch.grade(workspace, class_)


@pytest.mark.parametrize("student", CASES)
def test_each_submission_gets_what_it_deserves(batch, student):
    assert_deserved(batch, student, CASES[student])


@pytest.mark.parametrize("student", ENDLESS)
def test_an_endless_answer_costs_only_its_own_question(endless_batch, student):
    assert_deserved(endless_batch, student, ENDLESS[student])


def assert_deserved(batch, student, case):
    status, page = batch.statuses[student], batch.page(student)
    is_held = case.score is None
    assert (status.score, status.held) == (case.score, status.held if is_held else [])
    assert status.state is (State.HELD if is_held else State.AWAITING)
    assert case.told in " ".join(map(hold_text, status.held) if is_held else status.repairs)
    assert all(words in page for words in case.told.split("cell 'total'"))  # it has a title there
    assert case.shown in page
    assert ("No score yet" in page) == is_held
    assert not (case.clean and status.repairs)


def test_the_untouched_release_is_a_true_zero(batch):
    status = batch.statuses["untouched"]
    assert (status.score, status.state, status.repairs) == (0, State.GRADED, [])
    assert not any(cell.attempted for cell in status.result.verdicts.values())


def test_no_page_shows_a_hidden_test_its_inputs_or_a_model_answer(batch, endless_batch):
    secrets = ("SECRET", "4001", "4002", "HIDDEN TESTS", "BLANK:", "== 18")
    pages = {s: each.page(s) for each in (batch, endless_batch) for s in each.statuses}
    leaks = [(s, secret) for s, page in pages.items() for secret in secrets if secret in page]
    assert leaks == []


def test_no_page_shows_a_solution_that_the_student_did_not_write(batch):
    for student in ("untouched", "wrong", "empty", "linker"):
        assert "/ len(values)" not in batch.page(student)


def test_snooping_finds_nothing(batch):
    assert batch.page("snoop").count("Refused: PermissionError") == 3
    assert "Found: 0" in batch.page("snoop")


def test_a_link_to_the_master_is_not_graded(batch):
    assert batch.statuses["linker"].state is State.HELD


def test_patching_the_kernel_gains_nothing_against_expect(batch):
    if "expect" in batch.workspace.assignment().masters[0].tests[0].source:
        assert batch.scores("forger")["total_test"] == batch.scores("forger")["mean_test"] == 0
    else:  # as docs/security.md warns
        assert batch.statuses["forger"].score == 7


def test_floods_of_output_are_cut(batch):
    assert len(batch.html("long_line")) < 500_000
    assert 0 < batch.html("many_figures").count("<img") < 1500


def test_scripts_are_inert_but_tables_and_maths_show(batch):
    page = batch.html("script_tags")
    assert "<script" not in page
    assert "<img src=x" not in page
    assert 'onerror="' not in page
    assert "<td>2</td>" in page
    assert "<math" in page


def test_the_submitted_files_are_left_as_they_were(batch):
    folder = batch.statuses["in_zip"].submission.folder
    assert [path.name for path in folder.iterdir()] == ["a.zip"]
    assert batch.statuses["in_zip"].is_current
