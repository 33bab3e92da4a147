"""A busy or paused machine, or a kernel killed from outside, changes no result."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from grader_tests.execution.running import engine, own_temp, run, text
from grader_tests.waiting import eventually
from nbcloze.execution.interface import Ending, Stop
from nbcloze.execution.stopwatch import Stopwatch
from nbcloze.limits import Limits

# It tells us its process id, and goes on once we have answered.
WAITING = """
import os, time
with open('pid.partial', 'w') as file: file.write(str(os.getpid()))
os.rename('pid.partial', 'pid')
while not os.path.exists('go'): time.sleep(0.01)
'finished'
"""
BURN = "import time\nend = time.process_time() + {}\nwhile time.process_time() < end: pass"


def next_kernel(folder, known=()):
    """The folder and process id of a kernel that runs `WAITING`."""
    found = eventually(lambda: {*folder.glob("*/*/work/pid")} - {each / "pid" for each in known})
    file = found.pop()
    return file.parent, int(file.read_text())


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_kernel_that_is_stopped_from_outside_runs_again(blow):
    with own_temp() as folder, engine() as executor, ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, executor, "x = 1", WAITING, "x")
        first, pid = next_kernel(folder)
        os.kill(pid, blow)
        second, _ = next_kernel(folder, [first])
        (second / "go").touch()
        assert [text(result) for result in running.result()] == ["", "'finished'", "1"]


def test_a_kernel_that_is_killed_each_time_is_the_machines_trouble(warm):
    killed, crashed = run(warm, "import os; os.kill(os.getpid(), 9)", "import os; os.abort()")
    assert (killed.stop, crashed.stop) == (Stop.MACHINE, Stop.DIED)


def test_a_paused_kernel_loses_none_of_its_time(monkeypatch):
    lost, tick = [], Stopwatch.tick
    monkeypatch.setattr(
        Stopwatch, "tick", lambda self, pids: [tick(self, pids), lost.append(self.lost)]
    )
    limits = Limits(cell_seconds=3)
    with own_temp() as folder, engine(limits=limits) as executor, ThreadPoolExecutor(1) as pool:
        running = pool.submit(run, executor, WAITING)
        work, pid = next_kernel(folder)
        os.kill(pid, signal.SIGSTOP)
        (work / "go").touch()
        eventually(lambda: lost and lost[-1] > 3.5)
        os.kill(pid, signal.SIGCONT)
        assert text(running.result()[0]) == "'finished'"


def test_a_cell_is_limited_by_the_time_that_it_really_had():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    rivals = [subprocess.Popen([sys.executable, "-c", BURN.format(60)]) for _ in range(3)]
    try:
        with engine(limits=Limits(cell_seconds=1)) as executor:
            (result,) = run(executor, BURN.format(0.6))
    finally:
        os.sched_setaffinity(0, cores)
        for rival in rivals:
            rival.kill()
            rival.wait()
    assert result.ending is Ending.OK


def test_random_numbers_repeat_after_a_timeout(warm):
    draw = "import random; random.random()"
    _, after = run(warm, "while True: pass", draw, patience=0.5)
    assert text(after) == text(run(warm, draw)[0])
