"""A thread of the grader that answers the calls which one kernel refers to it.

A kernel can change a path after it has been read here. So a call that names a path is never
checked and then let through: the supervisor opens the file, checks what it has opened, and acts.
"""

import errno
import json
import os
import re
import select
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nbcloze.sandbox import libc, referrals
from nbcloze.sandbox.notifications import Call
from nbcloze.sandbox.seccomp import OPEN_FLAGS_AT

_WORKING_FOLDER = -100  # AT_FDCWD
_FAMILY_BYTES, _ADDRESS_BYTES = 2, 110
_GREETING_BYTES = 4096
_CONNECT_SECONDS = 60
_SHM_PATHS_AT = {"open": [0], "openat": [1], "unlink": [0], "unlinkat": [1]}
_SHM_PATHS_AT |= {"link": [0, 1], "linkat": [1, 3]}


@contextmanager
def supervising(scratch: Path) -> Iterator[None]:
    """Serve the kernel that starts in `scratch`. It must be stopped before the block ends."""
    stop, stopper = socket.socketpair()
    with socket.socket(socket.AF_UNIX) as door, stop, stopper:
        door.bind(str(scratch / referrals.SOCKET))
        door.listen()
        thread = threading.Thread(target=_serve, args=(door, stop, scratch), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopper.shutdown(socket.SHUT_WR)
            thread.join()


def _serve(door: socket.socket, stop: socket.socket, scratch: Path) -> None:
    if not _wait_for(door.fileno(), stop):
        return
    with door, door.accept()[0] as channel:  # only the first caller has run no student code
        greeting, listeners, _, _ = socket.recv_fds(channel, _GREETING_BYTES, 1)
    if not listeners:
        return  # fixed rules stand in
    listener, kernel = listeners[0], json.loads(greeting)
    os.set_inheritable(listener, False)
    if kernel["user"] != os.getuid():
        # For this thread alone. In a container, root may not read another user's memory.
        libc.call("setfsgid", kernel["user"])
        libc.call("setfsuid", kernel["user"])
    with ExitStack() as stack:
        stack.callback(os.close, listener)
        supervisor = _Supervisor(scratch, kernel["group"])
        while _wait_for(listener, stop):
            with suppress(OSError):  # the caller was interrupted or has ended
                call = Call.receive(listener)
                supervisor.answer(kernel["calls"][str(call.number)], call)


def _wait_for(descriptor: int, stop: socket.socket) -> bool:
    poller = select.poll()
    for each in (descriptor, stop.fileno()):
        poller.register(each, select.POLLIN)
    return poller.poll() == [(descriptor, select.POLLIN)]


class _Supervisor:
    def __init__(self, scratch: Path, group: int) -> None:
        self._scratch, self._group = scratch, group

    def answer(self, name: str, call: Call) -> None:
        try:
            if name in referrals.SIGNALS:
                self._signal(call)
            elif name in referrals.MOVES:
                self._move(name, call)
            elif name == "connect":
                self._connect(call)
            elif name in _SHM_PATHS_AT:
                self._use_shm(name, call)
            else:
                self._change_mode(name, call)
        except (FileNotFoundError, ProcessLookupError, FileExistsError, ConnectionError) as error:
            call.fail(error.errno or errno.EPERM)
        except BlockingIOError:
            call.fail(errno.EAGAIN)
        except (OSError, OverflowError, ValueError):
            call.fail(errno.EPERM)

    def _signal(self, call: Call) -> None:
        """No process can leave the kernel's group, so the group is the sandbox."""
        target = call.integer(0)
        group = os.getpgid(target) if target > 0 else -target
        if target != 0 and group != self._group:  # 0 means the caller's own group
            raise PermissionError
        call.proceed()

    def _change_mode(self, name: str, call: Call) -> None:
        # Outside its folder the call does nothing, since copying a file fails if it is refused.
        with suppress(PermissionError):
            if name == "fchmod":
                path, mode = f"/proc/{call.thread}/fd/{call.integer(0)}", call.integer(1)
            elif name == "chmod":
                path, mode = _as_seen_by(call, call.path(0)), call.integer(1)
            else:
                path, mode = _as_seen_by(call, call.path(1), call.integer(0)), call.integer(2)
            with self._own_file(path) as file:
                file.chmod(mode & 0o777)
        call.succeed()

    def _move(self, name: str, call: Call) -> None:
        """Whatever is not a plain move inside the scratch folder is left to the sandbox."""
        with suppress(OSError):
            if name == "rename":
                paths = [_as_seen_by(call, call.path(at)) for at in (0, 1)]
            else:
                paths = [_as_seen_by(call, call.path(at), call.integer(at - 1)) for at in (1, 3)]
            (old_folder, old), (new_folder, new) = (os.path.split(p.rstrip("/")) for p in paths)
            has_flags = name == "renameat2" and call.integer(4)
            if not has_flags and not {old, new} & {".", ".."}:
                with self._own_file(old_folder) as source, self._own_file(new_folder) as target:
                    (source / old).rename(target / new)
                call.succeed()
                return
        call.proceed()

    def _connect(self, call: Call) -> None:
        """A connected socket takes the place of the caller's."""
        number, size = call.integer(0), min(call.integer(2), _ADDRESS_BYTES)
        path = call.memory(1, size)[_FAMILY_BYTES:].partition(b"\0")[0]
        if not path:  # an abstract name, which could be anyone's
            raise PermissionError
        flags = _flags_of(call.thread, number)
        with (
            self._own_file(_as_seen_by(call, os.fsdecode(path))) as file,
            socket.socket(socket.AF_UNIX) as connected,
        ):
            connected.setblocking(not flags & os.O_NONBLOCK)
            _limit_sending(connected, _CONNECT_SECONDS)  # or a full queue could hold up the grader
            connected.connect(str(file))
            _limit_sending(connected, 0)
            call.give(connected.fileno(), number=number, flags=flags)
        call.succeed()

    def _use_shm(self, name: str, call: Call) -> None:
        """Where no folder can be mounted over /dev/shm, lead its names to the kernel's own."""
        try:
            paths = [Path(call.path(at)) for at in _SHM_PATHS_AT[name]]
        except OSError:
            paths = []
        if {path.parent for path in paths} != {Path("/dev/shm")}:
            call.proceed()  # the sandbox judges it like any other call
            return
        result = 0
        with self._own_file(str(self._scratch / "shm")) as folder:
            files = [folder / path.name for path in paths]
            if name in OPEN_FLAGS_AT:
                flags = call.integer(OPEN_FLAGS_AT[name])
                creation = flags & (os.O_CREAT | os.O_EXCL | os.O_TRUNC)
                opened = os.open(files[0], os.O_RDWR | os.O_NOFOLLOW | creation, 0o600)
                try:
                    result = call.give(opened, flags=flags)
                finally:
                    os.close(opened)
            elif name.startswith("link"):
                os.link(files[0], files[1], follow_symlinks=False)
            else:
                files[0].unlink()
        call.succeed(result)

    @contextmanager
    def _own_file(self, path: str) -> Iterator[Path]:
        """A name for the file at `path` that cannot change, if it is inside the scratch folder."""
        descriptor = os.open(path, os.O_PATH)
        try:
            pinned = Path(f"/proc/self/fd/{descriptor}")
            if self._scratch not in pinned.readlink().parents:
                raise PermissionError
            yield pinned
        finally:
            os.close(descriptor)


def _as_seen_by(call: Call, path: str, folder: int = _WORKING_FOLDER) -> str:
    process = f"/proc/{call.thread}"
    if path.startswith("/proc/self/"):  # as libc's `lchmod` names a file
        return process + path.removeprefix("/proc/self")
    if path.startswith("/"):
        return f"{process}/root{path}"
    return f"{process}/cwd/{path}" if folder == _WORKING_FOLDER else f"{process}/fd/{folder}/{path}"


def _flags_of(thread: int, descriptor: int) -> int:
    details = Path(f"/proc/{thread}/fdinfo/{descriptor}").read_text()
    return int(re.findall(r"^flags:\s*(\d+)", details, re.MULTILINE)[0], 8)


def _limit_sending(connection: socket.socket, seconds: int) -> None:
    """0 is no limit."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", seconds, 0))
