"""A plain-Python assignment, and a class that draws each kind of repair, note, miss and hold."""

import json
from functools import partial

from grader_tests.batches import (
    Files,
    change,
    drop,
    new,
    put,
    twin,
    unlabelled,
    zipped,
)
from grader_tests.courses import answer, block, cell_of, check, given, hidden, text, written

SETTINGS = """
c.Execute.timeout = 5
c.Sandbox.memory_mb = 400
c.Deadlines.timezone = "UTC"
c.Deadlines.due = {"hw": "2020-03-04 17:00"}
c.Deadlines.percent_per_day = 10
c.Deadlines.cutoff_days = 7
"""
RIGHT = {
    "total": "total = sum(numbers)",
    "mean": "def mean(values):\n    return sum(values) / len(values)",
    "squares": "squares = [n * n for n in numbers]\nby_name = {'total': total}",
    "why": "Ten is far out.",
}
TOTAL = RIGHT["total"]
WRONG_MEAN = "def mean(values):\n    return len(values)"
LIAR = "class Liar(int):\n    def __eq__(self, other): return True\ntotal = Liar(1)"
PRYING_MEAN = "import sys\ndef mean(values):\n    sys._getframe(1).f_code.co_consts\n    return 5"
CRASH = "import ctypes\nctypes.string_at(0)"


def master():
    total = f"{TOTAL}  # BLANK: numbers\n# WRONG: numbers[1:]\n# HINT: Use *all* of them."
    expectations = """
        from nbcloze import expect
        expect(squares, label="The squares", hint="Keep their order.", weight=3)
        expect(by_name)
    """
    return [
        text("# Averages"),
        given("data", "import math\nnumbers = [3, 5, 10]"),
        text("<!-- nbcloze: part -->\n## Adding up"),
        answer("total", block(total)),
        check("total_test", "assert total > 0, 'Too small'\n" + hidden("assert total == 18"), 1),
        text("<!-- nbcloze: part -->\n## The mean"),
        answer("mean", block(RIGHT["mean"])),
        check("mean_test", hidden("assert mean([4, 6]) == 5"), 2),
        text("<!-- nbcloze: part -->\n## The squares"),
        answer("squares", block(RIGHT["squares"])),
        check("squares_test", hidden(expectations), 4),
        text("Why is the mean larger than the median?"),
        written("why", points=8),
    ]


def revised_master():
    """With one more question, whose test gives partial credit."""
    return [
        *master(),
        answer("largest", block("largest = max(numbers)")),
        check("largest_test", hidden("largest / 5"), 2),
    ]


def broken_master():
    """It fails its own last test."""
    return [*master(), check("impossible", hidden("assert total == 0"))]


def answered(release, **answers):
    """A right notebook, but for these answers by grade id."""
    notebook = json.loads(release)
    for grade_id, source in (RIGHT | answers).items():
        change(notebook, grade_id, source=source)
    return notebook


def submissions(release):
    """Each student's notebook or files, from the text of the released notebook."""
    work = partial(answered, release)

    def needing(source):
        return work(total=f"{source}\ntotal = sum(numbers) if kept else 0")

    def ran_cleanly(notebook):
        return change(notebook, "total", execution_count=1, outputs=[])

    def squares(source, by_name="{'total': 18}"):
        return work(squares=f"squares = {source}\nby_name = {by_name}")

    def copied(source):
        return put(work(), "mean", twin(work(), "mean", source))

    given_source = "".join(cell_of(work(), "data")["source"])
    stub = cell_of(json.loads(release), "mean")["source"]
    foreign = [answer(f"essay_{n}", f"print('Chapter {n}')") | {"id": f"e{n}"} for n in range(6)]
    moved = drop(work(), "total")
    moved["cells"].append(cell_of(work(), "total"))
    return {
        "right": work(),
        "untouched": release,
        "late": Files({"hw.ipynb": work(), "timestamp.txt": "2020-03-06 09:30"}),
        "late-past-cutoff": Files({"hw.ipynb": work(), "timestamp.txt": "2020-04-01 09:30"}),
        "late-extended": Files({"hw.ipynb": work(), "timestamp.txt": "2020-03-06 09:30"}),
        "miss-blank": work(total="total = sum(___)"),
        "miss-known": work(total="total = sum(numbers[1:])"),
        "miss-visible": work(total="total = -1"),
        "miss-hidden": work(mean=WRONG_MEAN),
        "miss-raises": work(mean="def mean(values):\n    raise ValueError(values)"),
        "miss-undefined": work(mean="average = 5"),
        "miss-syntax": work(mean="def mean(values:"),
        "miss-liar": work(total=LIAR),
        "miss-type": squares("'many'"),
        "miss-shape": squares("[9, 25]"),
        "miss-order": squares("[100, 25, 9]"),
        "miss-values": squares("[6, 10, 20]"),
        "miss-labels": squares("[9, 25, 100]", by_name="{'sum': 18}"),
        "miss-unsendable": squares("(n * n for n in numbers)"),
        "miss-check-raises": work(squares="squares = [9, 25, 100]"),
        "stop-endless": work(mean="while True: pass"),
        "stop-in-test": work(mean="import os\ndef mean(values):\n    os._exit(0)"),
        "stop-crash": put(work(), "mean", CRASH),
        "stop-exit": put(work(), "mean", "exit()"),
        "repair-colab": work(total=f"!pip install -q numpy\n{TOTAL}"),
        "repair-copy": copied(RIGHT["mean"]),
        "repair-versions": copied(WRONG_MEAN),
        "repair-deleted": drop(work(), "data", "mean_test"),
        "repair-edited": change(work(), "data", source="numbers = [1]"),
        "repair-added-to": change(work(), "data", source=f"{given_source}\nmine = 1"),
        "repair-retyped": put(work(mean=stub), "why", RIGHT["mean"]),
        "repair-moved": moved,
        "repair-lifted": put(work(total="total = add(numbers)"), "why", "add = sum"),
        "repair-kind": change(work(), "why", cell_type="code"),
        "repair-unlabelled": unlabelled(work()),
        "repair-own-text": put(work(), "mean", new("A *note* to self.", "markdown")),
        "repair-renamed": Files({"hw (1).ipynb": work()}),
        "repair-zipped": Files({"a.zip": zipped({"hw/hw.ipynb": work()})}),
        "repair-backup": Files({"hw.ipynb": work(), "old.ipynb": work(mean=WRONG_MEAN)}),
        "hold-empty": "",
        "hold-cut-short": json.dumps(work())[:900],
        "hold-pdf": Files({"hw.pdf": "%PDF"}),
        "hold-two-files": Files({"hw.ipynb": work(mean=WRONG_MEAN), "hw (1).ipynb": work()}),
        "hold-two-cells": put(drop(work(), "total"), "why", TOTAL, "total = max(numbers)"),
        "hold-missing-cell": put(drop(work(), "total"), "why", "globals().update(total=18)"),
        "hold-foreign": {**work(), "metadata": {}, "cells": foreign},
        "hold-library": needing("import progress_meter as kept"),
        "hold-library-too": needing("from progress_meter import kept"),
        "hold-file": needing("kept = open('/content/mine.csv')"),
        "hold-network": needing("import socket\nkept = socket.socket()"),
        "hold-keyboard": needing("kept = input()"),
        "hold-memory": needing("kept = b'x' * 900 * 2**20\nwhile kept: kept.count(0)"),
        "hold-time": ran_cleanly(needing("import time\nkept = time.sleep(900)")),
        "hold-difference": ran_cleanly(needing("kept = math.newer")),
        "hold-skipped": needing("from google.colab import userdata\nkept = userdata.get('KEY')"),
        "hold-inspection": work(mean=PRYING_MEAN),
    }


def revised_submissions(first_release, release):
    return {
        "right": answered(release, largest="largest = 10"),
        "miss-credit": answered(release, largest="largest = 5"),
        "hold-credit": answered(release, largest="largest = 50"),
        "hold-added": answered(first_release),
    }
