"""Whatever stops a step, the rest of the program still runs."""

import pytest

from grader_tests.execution.running import engine, run, text, texts
from nbcloze.execution.interface import Ending, Step

STUBBORN = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"
DEAD = "Python crashed or was told to exit"
TOO_LONG = "it ran for more than 2 seconds"


def endless(cell):
    """Only a step that never ends gets a short budget. The others keep the usual one."""
    return Step(cell, patience=2)


@pytest.fixture
def time_to_stop(monkeypatch):
    """An interrupted step may take as long as it needs."""
    monkeypatch.setattr("nbcloze.execution.client._INTERRUPT_SECONDS", 120)


def around(executor, cell):
    """The result of `cell`, once the steps before and after it are seen to be unharmed."""
    before, result, after = run(executor, "x = 1; print('once')", cell, "x + 1")
    assert (text(before), text(after), after.ending) == ("once", "2", Ending.OK)
    return result


@pytest.mark.parametrize(
    "cell",
    ["while True: pass", "!sleep 100", "import asyncio; await asyncio.sleep(100)"],
    ids=["loop", "command", "await"],
)
def test_a_step_that_takes_too_long_is_interrupted(warm, time_to_stop, cell):
    result = around(warm, endless(cell))
    assert (result.ending, result.cause) == (Ending.TIMEOUT, TOO_LONG)


def test_a_loop_that_ignores_the_interrupt_costs_one_step(warm, monkeypatch):
    monkeypatch.setattr("nbcloze.execution.client._INTERRUPT_SECONDS", 0.2)
    result = around(warm, endless(STUBBORN))
    assert (result.ending, result.cause) == (Ending.CRASH, TOO_LONG)


@pytest.mark.parametrize("cell", ["exit()", "quit(1)", "exit", "import sys; sys.exit(3)"])
def test_exit_is_an_error_in_its_own_step(warm, cell):
    result = around(warm, cell)
    assert result.ending is Ending.ERROR
    assert "SystemExit" in text(result)


@pytest.mark.parametrize(
    "cell",
    [
        "x = 5; import os; os._exit(0)",
        "x = 5; import ctypes; ctypes.string_at(0)",
        "x = 5; import os; os.abort()",
    ],
    ids=["os._exit", "segfault", "abort"],
)
def test_the_kernel_is_brought_back_without_the_step_that_killed_it(warm, cell):
    result = around(warm, cell)
    assert (result.ending, result.cause) == (Ending.CRASH, DEAD)


def test_one_impossible_allocation_is_an_ordinary_error(warm):
    assert text(around(warm, "bytearray(50 * 2**30)")) == "MemoryError:"


def test_each_of_several_crashes_costs_its_own_step_and_files_are_made_again(warm):
    crash = "import os; os._exit(1)"
    results = run(warm, "!echo a >> log", crash, "!echo b >> log", crash, "!cat log", crash)
    assert [result.ending for result in results] == [Ending.OK, Ending.CRASH] * 3
    assert text(results[4]) == "a\nb"


def test_a_step_that_crashes_only_when_replayed_is_left_out_from_then_on(tmp_path):
    mark = str(tmp_path / "mark")  # outside the scratch folder, so it outlasts the kernel
    once = (
        f"import os\nif os.path.exists({mark!r}): os._exit(1)\nos.mkdir({mark!r}); print('first')"
    )
    with engine(policy=None) as executor:
        results = run(executor, once, "import os; os._exit(1)", "2")
    assert [r.ending for r in results] == [Ending.CRASH, Ending.CRASH, Ending.OK]
    assert text(results[0]) == ""


def test_what_a_step_did_before_it_timed_out_outlasts_a_later_crash(warm, time_to_stop):
    looping = Step("started = 1\nwhile True: pass", patience=0.5)
    assert texts(warm, looping, "import os; os._exit(1)", "started")[-1] == "1"


def test_input_is_an_explained_error(warm):
    result = around(warm, "input('Your name? ')")
    assert result.ending is Ending.ERROR
    assert "nobody can type" in text(result)


@pytest.mark.parametrize(
    "cell",
    [
        "import sys; sys.stdin.read()",
        "!cat",
        "import getpass; getpass.getpass()",
        "breakpoint()",
        "import sys; sys.stdout.close(); sys.stderr.close()",
        "import os; os.close(1); os.close(2)",
        "import os\nif os.fork(): os.wait()",
        "import os, shutil; shutil.rmtree(os.getcwd())",
        "def f(): f()\nf()",
        "raise KeyboardInterrupt",
        "import asyncio; raise asyncio.CancelledError",
        "print('\\ud800'); raise ValueError('\\ud800')",
        "'\\ud800'",
    ],
)
def test_an_awkward_step_neither_waits_nor_harms_the_next(warm, cell):
    assert around(warm, cell).ending in (Ending.OK, Ending.ERROR)


def test_a_forged_reply_does_not_keep_a_step_going(warm, time_to_stop):
    forging = """
import time
for _ in range(1200):
    get_ipython().kernel.session.send(None, 'execute_reply', {'status': 'ok'})
    time.sleep(0.05)
raise SystemExit('every reply was waited for')
"""
    # The next step finds the kernel busy, until its own time runs out and the loop is interrupted.
    _, forged, after = run(warm, "x = 1", forging, Step("x + 1", patience=2))
    assert (forged.ending, text(forged)) == (Ending.OK, ""), "only a forged reply says ok"
    assert text(after) == "2"


def test_a_step_that_keeps_no_output_returns_none_even_for_an_error(warm):
    [result] = run(warm, Step("print('secret'); 1 / 0", keep_output=False))
    assert (result.ending, result.outputs, result.size) == (Ending.ERROR, (), 0)


def test_an_empty_program_has_no_results(warm):
    assert texts(warm) == []
