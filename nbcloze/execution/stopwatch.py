"""The time that a kernel really had, so that a busy or paused machine changes no score.

While any of its threads could run, only processor time counts. While all wait, as in `sleep`, the
clock on the wall does.
"""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

_LONGEST_TICK = 0.3  # seconds; after a longer one, the grader itself was paused
_PAUSED = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
_HELD_UP = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP, *_PAUSED)


class Stopwatch:
    """It moves only at each `tick`."""

    def __init__(self) -> None:
        self.had = 0.0
        self.lost = 0.0  # to other programs, or to a pause
        self.is_paused = False
        self._last = time.monotonic()
        self._used: dict[int, float] = {}

    def tick(self, pids: Sequence[int]) -> None:
        now = time.monotonic()
        elapsed, self._last = now - self._last, now
        used, states = {}, set[str]()
        for pid in pids:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                used[pid] = sum(process.cpu_times()[:4])  # with its children that have ended
                states |= _states(process)
        gains = [max(seconds - self._used.get(pid, 0), 0) for pid, seconds in used.items()]
        # As long as it would have taken with the machine to itself.
        worked = min(max(*gains, sum(gains) / cores(), 0), elapsed)
        awake = min(elapsed, _LONGEST_TICK)
        had = max(worked, awake) if states.isdisjoint(_HELD_UP) else worked
        self.had += had
        self.lost += max(awake - had, 0)
        self.is_paused = not states.isdisjoint(_PAUSED)
        self._used = used


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _states(process: psutil.Process) -> set[str]:
    if sys.platform != "linux":
        return set()  # elsewhere a sleeping process counts as running, so only the wall can tell
    states = {process.status()}
    if states.isdisjoint(_HELD_UP):
        for thread in process.threads():
            with suppress(psutil.Error):
                states.add(psutil.Process(thread.id).status())
    return states
