"""Timing whole commands, start-up included."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
_ENVIRONMENT = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float  # of the shell and all below it, shared pages counted once
    printed: str


def run(folder: Path, command: str, *, weigh: bool = False) -> Run:
    """A shell command that must succeed. Weighing its memory slows it a little."""
    with tempfile.TemporaryFile("w+") as log:
        started = time.monotonic()
        process = subprocess.Popen(
            command, shell=True, cwd=folder, env=_ENVIRONMENT, stdout=log, stderr=log
        )
        samples, done = [0.0], threading.Event()
        if weigh:
            threading.Thread(target=_sample, args=(process.pid, samples, done), daemon=True).start()
        process.wait()
        seconds = time.monotonic() - started
        done.set()
        log.seek(0)
        printed = log.read()
    if process.returncode:
        raise RuntimeError(f"`{command}` failed:\n{printed[-3000:]}")
    return Run(seconds, max(samples), printed)


def compared(work: str, ours: float, theirs: float, peer: str = "nbgrader") -> str:
    return f"{work}: nbcloze {ours:.1f} s, {peer} {theirs:.1f} s, {theirs / ours:.1f}x"


def _sample(pid: int, samples: list[float], done: threading.Event) -> None:
    while not done.wait(2):
        with suppress(psutil.Error):
            family = psutil.Process(pid).children(recursive=True)
            samples.append(sum(each.memory_full_info().pss for each in family) / 2**20)
