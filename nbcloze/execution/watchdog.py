"""Limits on a kernel's whole process group, which no rlimit can set: root is exempt from the one on
processes, and the others count one process or one file."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from nbcloze import limits
from nbcloze.execution.interface import Stop
from nbcloze.execution.process_group import resident_bytes, send_signal
from nbcloze.execution.stopwatch import Stopwatch
from nbcloze.limits import MEGABYTE, Limits

INTERVAL = 0.1
_BLOCK = 512
_FROM_OUTSIDE = (1, 9, 15)  # SIGHUP, SIGKILL and SIGTERM, which Windows does not all name


@dataclass(frozen=True)
class Complaint:
    """Why a kernel is no more, or must go."""

    stop: Stop
    cause: str


class Watchdog:
    """Looks at one kernel and its `processes` about ten times a second.

    `ending_signal` says what ended a dead kernel.
    """

    def __init__(
        self,
        pid: int,
        processes: Callable[[], list[int]],
        scratch: Path,
        limits: Limits,
        *,
        given_bytes: int,
        ending_signal: Callable[[], int | None],
    ) -> None:
        self.stopwatch = Stopwatch()
        self._pid, self._processes = pid, processes
        self._scratch = scratch
        self._limits = limits
        self._ending_signal = ending_signal
        self._disk = limits.disk_mb * MEGABYTE + given_bytes
        self._next_look = time.monotonic() + INTERVAL
        self._next_disk_look = 0.0

    def complaint(self) -> Complaint | None:
        """Cheap to ask often."""
        return self.look() if time.monotonic() >= self._next_look else None

    def look(self) -> Complaint | None:
        now = time.monotonic()
        self._next_look = now + INTERVAL
        group = self._processes()
        self.stopwatch.tick(group)
        if not self._is_alive():
            if self._ending_signal() in _FROM_OUTSIDE:
                return Complaint(Stop.MACHINE, "Python was killed")
            return Complaint(Stop.DIED, "Python crashed or was told to exit")
        excess = self._excess(group, now)
        return Complaint(Stop.LIMIT, excess) if excess else None

    def interrupt(self) -> None:
        send_signal(self._processes(), signal.SIGINT)

    def _excess(self, group: list[int], now: float) -> str | None:
        if len(group) > self._limits.processes:
            return f"it started more than {self._limits.processes} processes"
        if _uses_more_than(group, self._limits.memory_mb * MEGABYTE):
            return f"it used more than {self._limits.memory_mb} MB of memory"
        if now >= self._next_disk_look:
            started = time.thread_time()
            full = self._disk_is_full()
            # A data set of many files takes long to walk, so look less often then.
            self._next_disk_look = now + 20 * (time.thread_time() - started)
            if full:
                return f"it wrote more than {self._limits.disk_mb} MB, or too many files"
        return None

    def _is_alive(self) -> bool:
        with suppress(psutil.NoSuchProcess):
            return bool(psutil.Process(self._pid).status() != psutil.STATUS_ZOMBIE)
        return False

    def _disk_is_full(self) -> bool:
        size = count = 0
        folders = [str(self._scratch)]
        while folders and count <= limits.SCRATCH_FILES:
            with suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    count += 1
                    size += max(entry.stat(follow_symlinks=False).st_size, _BLOCK)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        return size > self._disk or count > limits.SCRATCH_FILES


def _uses_more_than(pids: list[int], most: int) -> bool:
    residents = [resident_bytes(pid) for pid in pids]
    if sum(residents) <= most:
        return False
    if max(residents) > most:  # even if parked kernels share its pages
        return True
    shared_out = 0
    # Forks share most of their pages. Counting those once is slow, so it comes second.
    for pid in pids:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            try:
                memory = process.memory_full_info()
            except psutil.AccessDenied:
                memory = process.memory_info()
            shared_out += getattr(memory, "pss", memory.rss)
    return shared_out > most
