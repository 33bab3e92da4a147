"""No process or file outlives its program, however the run ends."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from grader_tests.execution.running import engine, own_temp, run, texts
from grader_tests.waiting import eventually
from nbcloze.errors import ExecutionError

# The sleeper tries to leave the process group, and its parent leaves it an orphan.
LITTER = """
import os, subprocess
daemon = 'setsid sleep 600 > /dev/null 2>&1 & echo $!'
pids = f'{os.getppid()} {os.getpid()} {int(subprocess.check_output(daemon, shell=True))}'
os.mkdir('closed', 0)
open(os.environ['TMPDIR'] + '/litter', 'w').close()
"""
LINGER = "os.mkdir('pids ' + pids)\nimport time; time.sleep(600)"


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def lingering(temp):
    """The ids of the template, the kernel and the sleeper, once they all run."""
    [mark] = eventually(lambda: list(temp.glob("*/*/work/pids *")))
    pids = [int(word) for word in mark.name.split()[1:]]
    assert not any(map(is_gone, pids))
    return pids


def test_a_finished_program_leaves_no_process_or_file():
    deep = "for _ in range(1500): os.mkdir('d'); os.chdir('d')"
    with own_temp() as temp:
        with engine() as executor:
            *quiet, shown = texts(executor, LITTER, deep, "print(pids)")
            template, *started = map(int, shown.split())
            assert quiet == ["", ""]
            assert not any(map(psutil.pid_exists, started))
            assert list(temp.glob("*/*/work")) == []
        assert not psutil.pid_exists(template)
        assert list(temp.iterdir()) == []


def test_closing_stops_a_running_program_and_clears_up():
    with own_temp() as temp, ThreadPoolExecutor() as pool:
        with engine() as executor:
            running = pool.submit(run, executor, LITTER, LINGER)
            pids = lingering(temp)
        assert isinstance(running.exception(), ExecutionError)
        assert all(map(is_gone, pids))
        with pytest.raises(ExecutionError):
            run(executor, "1")
        assert list(temp.iterdir()) == []


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["killed", "Ctrl-C"])
def test_nothing_is_left_when_the_grading_process_is_ended(ending):
    script = f"""
import signal
from grader_tests.execution.running import engine, run
signal.signal(signal.SIGINT, signal.default_int_handler)
with engine() as executor: run(executor, {LITTER!r}, {LINGER!r})
"""
    with (
        own_temp() as temp,
        subprocess.Popen(
            [sys.executable, "-c", script],
            cwd=Path(__file__).parents[2],
            env={"TMPDIR": str(temp)},
            stderr=subprocess.DEVNULL,
        ) as grader,
    ):
        pids = lingering(temp)
        grader.send_signal(ending)
        eventually(lambda: all(map(is_gone, pids)))
        assert list(temp.iterdir()) == []


def test_a_killed_template_is_a_fault_of_the_machine_and_leaves_nothing():
    with own_temp() as temp, ThreadPoolExecutor() as pool:
        with engine() as executor:
            running = pool.submit(run, executor, LITTER, LINGER)
            pids = lingering(temp)
            psutil.Process(pids[0]).kill()
            assert isinstance(running.exception(), ExecutionError)
            eventually(lambda: all(map(is_gone, pids)))
        assert list(temp.iterdir()) == []
