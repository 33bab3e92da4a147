"""Waiting for another process."""

import shlex
import time
from contextlib import suppress

import psutil


def eventually(condition):
    """The first true value of `condition()`. The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Gate:
    """Holds student code at the line `code` until the test opens it."""

    def __init__(self, folder, name="gate"):
        folder.mkdir(exist_ok=True)
        self._file = folder / name
        self._command = f"until [ -e {shlex.quote(str(self._file))} ]; do sleep 0.05; done"
        self.code = f"import os; os.system({self._command!r})"

    def open(self):
        self._file.touch()

    def close(self):
        self._file.unlink()

    def holds_a_kernel_of(self, pid):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if self._command in process.cmdline():
                    return True
        return False


def gate_settings(folder):
    """A course's settings under which a kernel can wait at the gates in `folder`."""
    return f"c.Sandbox.readable = [{str(folder)!r}]\nc.Execute.timeout = 300"
