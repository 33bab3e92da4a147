"""The processes of one kernel's group, which none of them can leave."""

import os
import re
import signal
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

_STOP_SECONDS = 10
_SIGNS_OF_LIFE = re.compile(r"^(State|Threads|SigPnd|ShdPnd|\w+_ctxt_switches):\s*(\S+)", re.M)


def members(group: int, *, besides: Collection[int] = ()) -> list[int]:
    if os.name != "posix":
        return [group]
    found = []
    for pid in psutil.pids():
        try:  # not `suppress`, which would take longer than the call
            if os.getpgid(pid) == group and pid not in besides:
                found.append(pid)
        except OSError:
            continue
    return found


def resident_bytes(pid: int) -> int:
    with suppress(psutil.Error):
        return int(psutil.Process(pid).memory_info().rss)
    return 0


def send_signal(pids: Collection[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def freeze(pid: int) -> dict[str, str]:
    """Stop a process. Returns its signs of life, which stay the same until it runs again."""
    os.kill(pid, signal.SIGSTOP)
    deadline, earlier = time.monotonic() + _STOP_SECONDS, None
    # Linux shows it as stopped a moment before it counts the last switch.
    while (signs := signs_of_life(pid)) != earlier or signs.get("State") != "T":
        if time.monotonic() > deadline or signs.get("State") in ("Z", None):
            raise ProcessLookupError(f"process {pid} did not stop")
        earlier = signs
        time.sleep(0.0002)
    return signs


def signs_of_life(pid: int) -> dict[str, str]:
    """Its state, how often it has run, and the signals that wait for it. Empty if it is gone."""
    with suppress(OSError):
        signs = dict(_SIGNS_OF_LIFE.findall(Path(f"/proc/{pid}/status").read_text("latin-1")))
        waiting = int(signs.get("ShdPnd", "0"), 16) & ~(1 << signal.SIGCHLD - 1)  # its branch ended
        return signs | {"ShdPnd": f"{waiting:x}"}
    return {}
