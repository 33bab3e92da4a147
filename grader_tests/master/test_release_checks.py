"""What a release tells a student, in an IPython that has nothing of ours."""

import json
import subprocess
import sys

import pytest
from nbformat import from_dict
from nbgrader.utils import compute_checksum

from grader_tests.batches import unlabelled
from grader_tests.courses import answer, block, check, code, given, hidden, text, written
from grader_tests.master.samples import SHIPPED, indented, master_of, sample
from nbcloze.analysis.tokens import STRING_OR_COMMENT
from nbcloze.master.model import GUARD_ID
from nbcloze.master.release_checks import FINAL_CHECK_ID, SKIPPED_GUARD, watched_cells
from nbcloze.master.watcher import Watcher
from nbcloze.submission.parsing import parse_notebook
from nbcloze.submission.rebuilding import rebuild

# Each session is a list of cells, each with its id. What the last cell printed goes out.
IN_IPYTHON = """
import contextlib, io, json, sys
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

sys.modules["nbcloze"] = None
said = {}
for name, cells in json.load(sys.stdin).items():
    InteractiveShell.clear_instance()
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    for cell_id, source in cells:
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            shell.run_cell(source, cell_id=cell_id)
    said[name] = " ".join(printed.getvalue().split())
print(json.dumps(said))
"""
TOTAL = "# TODO: add the numbers up.\ntotal = {}(numbers)"
TOTAL_LINE = "total = sum(numbers)  # BLANK: sum"
MEAN = "def mean(values):\n    # TODO: give the mean.\n    return sum(values) / len(values)"
TOP = [GUARD_ID, "setup"]
GOOD = [*TOP, ("total", TOTAL.format("sum")), "total_test", "show", ("mean", MEAN), "mean_test"]
ALL = [*TOP, "total", "total_test", "show", "mean", "mean_test", FINAL_CHECK_ID]
CRASH = ("total", TOTAL.format("summ"))
TASK = "The task in “Adding up”"
# What is run, what the last cell must say, and what it must not.
SESSIONS = {
    "right": (GOOD[:4], "OK: a total Cannot tell", "Not"),
    "old variables": ([*GOOD, CRASH, "total_test"], f"{TASK} stopped with an error: Name", "OK"),
    "mended": ([*TOP, CRASH, *GOOD[2:4]], "OK: a total", "error"),
    "blank": ([*TOP, "total"], "Fill in each blank, then run the cell again: total = ___(", "line"),
    "blank's check": (ALL[:4], f"Not checked. {TASK} has an empty blank", "Traceback"),
    "stub": ([*TOP, "mean"], "Write your code in place of `raise NotImpl", "Traceback"),
    "leftover stub": (
        [*TOP, ("total", TOTAL.format("sum") + "\nraise NotImplementedError()")],
        "only marks where your code goes. Delete it.",
        "Fill in",
    ),
    "no first cell": (["setup"], "First run the folded cell at the top", "Traceback"),
    "restarted": (["total_test"], "First run the folded cell at the top", "Traceback"),
    "task not run": ([*TOP, "total_test"], "First run the task in “Adding up”", "Traceback"),
    "no setup": ([GUARD_ID, GOOD[2]], "run the cell that begins “numbers = [3, 5, 10]”", "blank"),
    "given cell": ([*TOP, "total", "show"], "First see to the task in “Adding up”", "blank"),
    "untouched": (
        ALL,
        f"Not ready to hand in: - {TASK} has an empty blank: total = ___(numbers) "
        "- The task in “The mean” has none of your code yet. Cannot tell: whether you have",
        "check of",
    ),
    "nothing run": ([*TOP, FINAL_CHECK_ID], f"{TASK} has not been run yet", "No blank"),
    "mistake": (
        [*GOOD, ("total", TOTAL.format("len")), "total_test", FINAL_CHECK_ID],
        "The check of the task in “Adding up” found a mistake: Not yet: a total",
        "The mean” has",
    ),
    "check outdated": ([*GOOD, GOOD[2], FINAL_CHECK_ID], "up” has not been run yet", "No blank"),
    "done": ([*GOOD, FINAL_CHECK_ID], "No blank is empty, no cell has failed", "Not ready"),
    "first cell again": ([*GOOD, GUARD_ID, FINAL_CHECK_ID], "No blank is empty", "Not ready"),
    "own names": (
        [*GOOD, (None, "sum = any = list = zip = re = str = 0"), "mean_test", FINAL_CHECK_ID],
        "No blank is empty",
        "Error",
    ),
    "scratch": (
        [*GOOD, ("cell-10", "# Try things out here.\n" + CRASH[1]), FINAL_CHECK_ID],
        "No blank is empty",
        "Not ready",
    ),
}


@pytest.fixture(scope="module")
def master():
    visible = "print('OK:' if total > 10 else 'Not yet:', 'a total')\n"
    return master_of(
        [
            given("setup", "numbers = [3, 5, 10]"),
            text("<!-- nbcloze: part -->\n## Adding up"),
            answer("total", "# TODO: add the numbers up.\n" + block(TOTAL_LINE)),
            check("total_test", visible + hidden("assert total == 18")),
            given("show", "print(total)"),
            text("<!-- nbcloze: part -->\n## The mean"),
            answer("mean", MEAN.rpartition("\n")[0] + "\n" + indented("return 7 * secret_name")),
            check("mean_test", hidden("assert mean([4001]) == 4001")),
            text("Why?"),
            written("why"),
            code("# Try things out here."),
        ]
    )


@pytest.fixture(scope="module")
def said(master, tmp_path_factory):
    released = {cell["id"]: cell["source"] for cell in master.release["cells"]}
    sessions = {}
    for name, (cells, *_) in SESSIONS.items():
        cells = [(cell, released[cell]) if isinstance(cell, str) else cell for cell in cells]
        sessions[f"{name} with ids"] = cells
        sessions[f"{name} without ids"] = [(None, source) for _, source in cells]
    done = subprocess.run(
        [sys.executable, "-c", IN_IPYTHON],
        input=json.dumps(sessions),
        env={"IPYTHONDIR": str(tmp_path_factory.mktemp("ipython"))},
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("ids", ["with ids", "without ids"])  # Colab sends none
@pytest.mark.parametrize("name", SESSIONS)
def test_a_student_is_told_the_truth(said, name, ids):
    _, wanted, unwanted = SESSIONS[name]
    assert wanted in said[f"{name} {ids}"]
    assert unwanted not in said[f"{name} {ids}"]


@pytest.mark.parametrize("name", SHIPPED)
def test_each_shipped_cell_is_recognised_by_its_text_however_it_is_answered(name):
    master = sample(name)
    watcher = Watcher(None, watched_cells(master), [], STRING_OR_COMMENT)
    for slot in master.cells:
        cell = watcher.cells.get(slot.id)
        if cell and (cell.kind == "task" or cell.landmarks):
            gaps = slot.cloze.gaps if slot.cloze else []
            others = [slot.cloze.fill({gap: known.text}) for gap in gaps for known in gap.known]
            for source in (slot.released, slot.solved, *others):
                assert watcher.recognised(source) is cell, source


def test_the_checks_hold_no_secret_and_keep_nbgraders_checksums_right(master):
    assert not any(secret in json.dumps(master.release) for secret in ("secret_name", "4001"))
    for cell in map(from_dict, master.release["cells"]):
        if tags := cell.metadata.get("nbgrader"):
            assert tags.checksum == compute_checksum(cell)


def test_a_release_without_blanks_gets_no_checks():
    assert "_homework" not in json.dumps(sample("plain").release)


def rebuilt(master, notebook):
    return rebuild(master, parse_notebook(json.dumps(notebook).encode()))


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("name", SHIPPED)
def test_the_grader_takes_the_checks_out_again(name, labelled):
    master = sample(name)
    work = rebuilt(master, master.release if labelled else unlabelled(master.release))
    assert [cell.source for cell in work.cells] == [slot.released for slot in master.cells]
    assert not work.holds


def test_a_check_that_only_asked_for_the_first_cell_is_no_witness_of_a_clean_run(master):
    stopped = {"output_type": "stream", "name": "stderr", "text": f"UsageError: {SKIPPED_GUARD}"}
    cell = {"cell_type": "code", "source": "x", "execution_count": 1, "outputs": [stopped]}
    assert parse_notebook(json.dumps({"cells": [cell]}).encode()).cells[0].saved is None


def test_what_a_student_typed_into_the_final_check_is_kept(master):
    notebook = json.loads(json.dumps(master.release))
    notebook["cells"][-1]["source"] += "\nmine = 1"
    assert rebuilt(master, notebook).cells[-1].source == "mine = 1"


def test_the_first_cell_of_an_older_release_is_not_taken_for_the_students(master):
    notebook = unlabelled(master.release)
    notebook["cells"][0]["source"] = (
        "# @title Run this cell first. It tells you when a blank is still empty.\n"
        "def _watch_for_blanks(lines):\n    return lines\n\n\n"
        "_steps = get_ipython().input_transformers_post\n_steps.append(_watch_for_blanks)"
    )
    assert not any("_steps" in cell.source for cell in rebuilt(master, notebook).cells)
