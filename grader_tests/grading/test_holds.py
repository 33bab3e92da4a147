"""What the grader lacks or refuses is held if it cost points. A plain mistake never is."""

import pytest

from grader_tests.batches import Batch, change, new, put
from grader_tests.courses import Workspace, answer, block, check, given, hidden
from nbcloze.render.wording import hold_text
from nbcloze.results import Cause

RIGHT = "total = sum(numbers)"


def ran(work, grade_id="total", count=1, error=None):
    """With the outputs that the student saved."""
    outputs = [{"output_type": "error", "ename": error, "evalue": "", "traceback": []}]
    return change(work, grade_id, execution_count=count, outputs=outputs if error else [])


def before(code, saved=None):
    """An answer that does this first, and needs it."""

    def make(work):
        work = work(total=f"{code}\ntotal = sum(numbers) if kept else 0")
        return work if saved is None else ran(work, error=saved)

    return make


CLEAN = ""
CASES = {
    "library": (before("import progress_meter as kept"), (Cause.LIBRARY, "progress_meter")),
    "library_in_a_function": (
        lambda w: w(mean="def mean(xs):\n    import statistix\n    return statistix.mean(xs)"),
        (Cause.LIBRARY, "statistix"),
    ),
    "library_in_an_added_cell": (
        lambda w: put(w(total="total = add(numbers)"), "numbers", "from adding import add"),
        (Cause.LIBRARY, "adding"),
    ),
    "own_file": (before("kept = open('/content/mine.csv')"), (Cause.FILE, "mine.csv")),
    "network": (before("import socket\nkept = socket.socket()"), (Cause.REFUSED, "network")),
    "read_only_folder": (before("def f(): raise OSError(30, '')\nkept = f()"), (Cause.REFUSED, "")),
    "keyboard": (before("kept = input()"), (Cause.REFUSED, "type its input")),
    "memory": (before("kept = b'x' * 600 * 2**20"), (Cause.LIMIT, "300 MB")),
    "colab_only": (
        before("from google.colab import userdata\nkept = userdata.get('KEY')"),
        (Cause.SKIPPED, "kept"),
    ),
    "other_version": (before("import math\nkept = math.newer", CLEAN), (Cause.DIFFERENCE, "Attr")),
    "newer_syntax": (before("kept = `1`", CLEAN), (Cause.DIFFERENCE, "SyntaxError")),
    "slow_but_finished": (before("import time\nkept = time.sleep(900)", CLEAN), (Cause.TIME, "")),
    # Plain mistakes
    "misspelt_library": (before("import statistcs as kept"), 2),
    "miscased_library": (before("import Math as kept"), 2),
    "endless_and_growing": (before("i, kept = 0, []\nwhile i < 3: kept.append(b'x' * 2**20)"), 2),
    "misspelt_file": (before("kept = open('dataa.txt')"), 2),
    "failed_for_them_too": (before("import progress_meter as kept", "ModuleNotFoundError"), 2),
    "misspelt_attribute": (before("import math\nkept = math.newer"), 2),
    "deleted_cell": (before("kept = gone", CLEAN), 2),
    "endless": (before("while True: kept = 1"), 2),
    "endless_for_them_too": (before("while True: kept = 1", "KeyboardInterrupt"), 2),
    "changed_after_it_ran": (
        lambda w: ran(ran(w(total="total = 'a'", mean="import math\nmath.newer"), count=9), "mean"),
        0,
    ),
    # It cost nothing
    "library_in_scratch": (lambda w: put(w(), "numbers", "import progress_meter"), 3),
    "scratch_and_a_mistake": (
        lambda w: put(w(total="total = math.e"), "numbers", new("import math\nimport meter")),
        2,
    ),
    "library_above_a_mistake": (lambda w: w(total="import meter\ntotal = len(numbers)"), 2),
    "program_in_scratch": (lambda w: put(w(total="total = 1"), "total", "!nvidia-smi"), 2),
    "library_after_a_mistake": (lambda w: w(total="total = 1\nimport meter\nmeter.show(total)"), 2),
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    settings = "c.Execute.timeout = 3\nc.Sandbox.memory_mb = 300"
    workspace = Workspace(tmp_path_factory.mktemp("obstacles") / "course", settings)
    cells = [
        given("numbers", "numbers = [1, 2, 3]"),
        answer("total", block(RIGHT)),
        check("total_test", hidden("assert total == 6"), 1),
        answer("mean", block("def mean(xs):\n    return sum(xs) / len(xs)")),
        check("mean_test", hidden("assert mean([4, 6]) == 5"), 2),
    ]
    (workspace.write_master(cells).parent / "data.txt").write_text("1")
    return Batch.grade(workspace, {name: make(workspace.work) for name, (make, _) in CASES.items()})


@pytest.mark.parametrize("student", CASES)
def test_only_what_the_grader_cannot_tell_is_held(batch, student):
    status, wanted = batch.statuses[student], CASES[student][1]
    if isinstance(wanted, int):
        assert (status.held, status.score) == ([], wanted)
    else:
        (hold,) = status.held
        assert (hold.cause, wanted[1] in hold_text(hold)) == (wanted[0], True)
        assert hold_text(hold) in batch.page(student)


def test_a_missing_file_is_shown_by_the_students_own_path(batch):
    assert "No such file or directory: '/content/mine.csv'" in batch.page("own_file")


def test_a_hold_covers_only_the_tests_that_it_reached(batch):
    cells = batch.statuses["library"].result.verdicts
    assert [bool(cell.holds) for cell in cells.values()] == [True, False]


def test_endless_answers_do_not_use_up_the_notebooks_time(workspace):
    workspace.configure("c.Execute.timeout = 1\nc.Sandbox.notebook_seconds = 2.5")
    cells = [answer("f", block("def f(): return 1"))]
    cells += [check(f"test_{n}", "assert f()") for n in range(4)]
    workspace.write_master([*cells, answer("x", block("x = 1")), check("last", "assert x")])
    endless = workspace.work(f="def f():\n    while True: pass")
    status = Batch.grade(workspace, {"endless": endless}).statuses["endless"]
    assert (status.held, status.score) == ([], 1)
