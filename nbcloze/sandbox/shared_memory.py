"""Shared memory for `multiprocessing` and joblib, without sharing /dev/shm with anyone."""

import ctypes
import mmap
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from nbcloze.sandbox import libc

SHM = Path("/dev/shm")
_NEW_MOUNTS, _NEW_USER = 0x20000, 0x10000000
_BIND, _RECURSIVE, _PRIVATE = 1 << 12, 1 << 14, 1 << 18
_semaphores: list[mmap.mmap] = []  # must outlive the locks that point into them


@cache
def can_mount() -> bool:
    """Tried in a child: some systems let a process into a namespace, then refuse it the rest."""
    if not (pid := os.fork()):
        status = 1
        try:
            mount_over_shm(SHM)
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(pid, 0)[1] == 0


def mount_over_shm(folder: Path) -> None:
    """Show `folder` as /dev/shm to this process alone."""
    user, group = os.geteuid(), os.getegid()
    libc.call("unshare", _NEW_MOUNTS if user == 0 else _NEW_MOUNTS | _NEW_USER)
    if user != 0:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    libc.call("mount", None, b"/", None, _RECURSIVE | _PRIVATE, None)
    libc.call("mount", bytes(folder), bytes(SHM), None, _BIND, None)


def do_without_shm() -> None:
    """Keep forked pools working on nameless semaphores, and have joblib use threads."""
    import _multiprocessing

    named = _multiprocessing.SemLock

    class Nameless(named):  # type: ignore[misc, valid-type]
        def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
            memory = mmap.mmap(-1, mmap.PAGESIZE)
            _semaphores.append(memory)
            address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            libc.call("sem_init", ctypes.c_void_p(address), 1, value)
            return named._rebuild(address, kind, maxvalue, None)

    _multiprocessing.SemLock = Nameless
    if find_spec("joblib"):
        from joblib import parallel_config

        parallel_config(backend="threading")
