"""Shared memory for `multiprocessing` and joblib, without sharing /dev/shm with anyone."""

import ctypes
import errno
import mmap
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from nbcloze.sandbox import libc, namespaces

SHM = Path("/dev/shm")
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
    namespaces.enter(own_user=os.geteuid() != 0)
    namespaces.mount(folder, SHM, namespaces.BIND)


def is_usable() -> bool:
    name = SHM / f"nbcloze-{os.getpid()}"
    try:
        os.close(os.open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL))
        name.unlink()
    except OSError:
        return False
    return True


def do_without_shm() -> None:
    """Keep forked pools working on nameless semaphores, and have joblib use threads."""
    import _multiprocessing
    import multiprocessing

    named = _multiprocessing.SemLock

    class Nameless(named):  # type: ignore[misc, valid-type]
        def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
            if not unlink:  # the name is needed, by a process that is not a fork
                raise PermissionError(errno.EPERM, "only forked processes can share a lock here")
            memory = mmap.mmap(-1, mmap.PAGESIZE)
            _semaphores.append(memory)
            address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            libc.call("sem_init", ctypes.c_void_p(address), 1, value)
            return named._rebuild(address, kind, maxvalue, None)

    _multiprocessing.SemLock = Nameless
    if multiprocessing.get_all_start_methods()[0] != "fork":  # the default, from Python 3.14
        multiprocessing.set_start_method("fork", force=True)
    if find_spec("joblib"):
        from joblib import parallel_config

        parallel_config(backend="threading")
