"""A kernel that waits between two steps, and starts each program that goes on from there as a fork.

A fork must be a true copy, which shares nothing with its parent or its siblings. Where that cannot
be shown, the kernel refuses to park. This needs Linux.
"""

import ctypes
import fcntl
import os
import signal
import socket
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nbcloze.kernel.channel import Channel
from nbcloze.kernel.protocol import REPLY, Branch, Reply, encode_reply
from nbcloze.sandbox import libc

_ALL_CHILDREN = 0x40000000  # __WALL: also those that were cloned to end without a signal
_TIMERS = (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)
# Not `os.fork`, after which Python reseeds `random` and libraries empty their caches.
_fork = ctypes.PyDLL(None).fork


@dataclass(frozen=True)
class _OpenFile:
    """A file that is open for reading. A fork opens it anew, or they would share their place."""

    descriptor: int
    path: str
    offset: int
    is_inheritable: bool

    def reopen(self) -> None:
        again = os.open(self.path, os.O_RDONLY)
        os.lseek(again, self.offset, os.SEEK_SET)
        os.dup2(again, self.descriptor, inheritable=self.is_inheritable)
        os.close(again)


@dataclass(frozen=True)
class Footing:
    """What a kernel holds of the file system, which the grader puts back before each branch."""

    working_folder: str
    files: list[_OpenFile]

    def regain(self) -> None:
        os.chdir(self.working_folder)
        for file in self.files:
            file.reopen()


def footing_if_forkable(scratch: str, own_descriptors: Collection[int]) -> Footing | None:
    """None if a fork would lack something, such as a thread, or share it, such as a pipe."""
    with suppress(OSError):
        has_timer = any(signal.getitimer(timer)[0] for timer in _TIMERS)
        if has_timer or signal.sigpending() or len(os.listdir("/proc/self/task")) > 1:  # noqa: PTH208
            return None
        files = _open_files(own_descriptors)
        if files is not None and not _shares_memory(scratch):
            return Footing(os.getcwd(), files)  # noqa: PTH109
    return None


def park(channel: Channel) -> None:
    """Answer `Reap` and `Branch` for good. It returns only in a branch, on that one's channel."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # or no exit status would be kept
    libc.call("prctl", libc.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    libc.call("prctl", libc.PR_SET_DUMPABLE, 0, 0, 0, 0)  # closes its memory and files in /proc
    channel.send(REPLY, encode_reply(Reply(finished=True), ok=True))
    child = 0
    while True:
        request = channel.receive().request
        reply = Reply(finished=True, signal=_reap(child))
        if isinstance(request, Branch):
            if (child := _fork()) == 0:
                break
            reply.finished = child > 0
            os.close(channel.descriptors[0])
        channel.send(REPLY, encode_reply(reply, ok=True))

    os.dup2(channel.descriptors[0], channel.socket.fileno())
    os.close(channel.descriptors[0])
    channel.move_to(socket.socket(fileno=channel.socket.detach()))
    libc.call("prctl", libc.PR_SET_DUMPABLE, 1, 0, 0, 0)
    libc.call("prctl", libc.PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if on_child is not None:
        signal.signal(signal.SIGCHLD, on_child)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _reap(child: int) -> int:
    """Wait until no descendant is left. Returns the signal that ended `child`, or 0."""
    ending = 0
    with suppress(ChildProcessError):
        while True:
            pid, status = os.waitpid(-1, _ALL_CHILDREN)
            if pid == child and os.WIFSIGNALED(status):
                ending = os.WTERMSIG(status)
    return ending


def _open_files(own: Collection[int]) -> list[_OpenFile] | None:
    files = []
    for entry in [*Path("/proc/self/fd").iterdir()]:
        descriptor = int(entry.name)
        if descriptor in own or not entry.is_symlink():  # the second was the listing's own
            continue
        path, found = str(entry.readlink()), os.fstat(descriptor)
        if path in (os.devnull, "/dev/urandom"):
            continue
        only_reads = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
        is_plain = stat.S_ISREG(found.st_mode) and found.st_nlink and not path.startswith("/proc/")
        is_locked = "lock:" in Path(f"/proc/self/fdinfo/{descriptor}").read_text()
        if not (only_reads and is_plain and os.access(path, os.R_OK)) or is_locked:
            return None
        offset = os.lseek(descriptor, 0, os.SEEK_CUR)
        files.append(_OpenFile(descriptor, path, offset, os.get_inheritable(descriptor)))
    return files


def _shares_memory(scratch: str) -> bool:
    """With other processes, or with a file that the grader may replace."""
    maps = Path("/proc/self/maps").read_bytes()
    marks = (b" rw-s ", b" rwxs ", b" -w-s ", b"/dev/shm/", os.fsencode(scratch))
    return any(mark in maps for mark in marks)
