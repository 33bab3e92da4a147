"""The grader's end of the line to our own kernel, and what a line to any kernel must do."""

import json
import os
import select
import socket
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Protocol

from nbcloze import limits
from nbcloze.execution.interface import Step
from nbcloze.kernel.protocol import REPLY, Message, encode_message

Received = tuple[str, dict[str, Any]]  # the type of one of Jupyter's messages, and its content
IDLE: Received = "status", {"execution_state": "idle"}  # no more output follows
_CHUNK = 1 << 20
_SEND_SECONDS = 120  # a kernel that reads nothing for so long is then stopped for its time


class Connection(Protocol):
    """Carries steps to one kernel, and its messages back."""

    def is_greeted(self, seconds: float) -> bool:
        """Wait a little for a kernel that is starting."""

    def send(self, step: Step) -> None: ...

    def receive(self, seconds: float, has_room: Callable[[int], bool]) -> Iterator[Received]:
        """What comes for the last step within this time. An output of no room is not parsed."""

    def wake(self) -> None:
        """Have the kernel notice the signal that it has just been sent."""

    def close(self) -> None: ...


class OwnConnection:
    """Speaks `nbcloze.kernel.protocol`."""

    def __init__(self, *, door: socket.socket | None = None, peer: socket.socket | None = None):
        """Give the socket on which the kernel will connect, or one that is connected to it."""
        self._door, self._peer = door, peer
        self._number = 0
        self._partial = bytearray()
        self._lines: deque[bytes] = deque()
        self.is_closed = False  # by us, or by a kernel that has died

    @classmethod
    def listening(cls, folder: str) -> tuple["OwnConnection", str]:
        """With the address for the kernel's `KernelSpec`."""
        if os.name != "posix":
            door = socket.create_server(("127.0.0.1", 0))
            return cls(door=door), str(door.getsockname()[1])
        door = socket.create_server(f"{folder}/socket", family=socket.AF_UNIX)
        return cls(door=door), door.getsockname()

    def is_greeted(self, seconds: float) -> bool:
        if self._door:
            if not _is_readable(self._door, seconds):
                return False
            with self._door as door:  # only the first caller has run no student code
                self._door, self._peer = None, door.accept()[0]
        return IDLE in self.receive(seconds, lambda _: False)

    def send(self, step: Step, descriptor: int | None = None) -> None:
        assert self._peer
        self._number += 1
        line = encode_message(Message(self._number, step.request, step.code))
        with suppress(OSError):  # the watchdog will find out what became of it
            self._peer.settimeout(_SEND_SECONDS)
            sent = 0 if descriptor is None else socket.send_fds(self._peer, [line], [descriptor])
            self._peer.sendall(line[sent:])

    def receive(self, seconds: float, has_room: Callable[[int], bool]) -> Iterator[Received]:
        if not self._lines:
            self._read(seconds, has_room)
        while self._lines:
            number, _, rest = self._lines.popleft().partition(b" ")
            name, _, content = rest.partition(b" ")
            kind = name[:100].decode(errors="replace")
            if number != b"%d" % self._number:
                continue
            if kind == REPLY:
                yield kind, parse(content)
                yield IDLE
                return
            if has_room(len(content)):
                yield kind, parse(content)

    def wake(self) -> None:
        """Our kernel needs no waking."""

    def close(self) -> None:
        self.is_closed = True
        for each in filter(None, (self._door, self._peer)):
            each.close()

    def _read(self, seconds: float, has_room: Callable[[int], bool]) -> None:
        assert self._peer
        if self.is_closed:
            time.sleep(seconds)
            return
        if not _is_readable(self._peer, seconds):
            return
        chunk = b""
        with suppress(OSError):
            chunk = self._peer.recv(_CHUNK)
        self.is_closed = not chunk
        first, *others = chunk.split(b"\n")
        self._partial += first
        if others:
            self._lines += filter(None, [bytes(self._partial), *others[:-1]])
            self._partial = bytearray(others[-1])
        elif len(self._partial) > limits.REPLY_BYTES:
            has_room(len(self._partial))  # so that the cell says that it was cut
            is_reply = self._partial.startswith(start := f"{self._number} {REPLY} ".encode())
            self._partial = bytearray(start if is_reply else b"")


def parse(text: bytes) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(data := json.loads(text), dict):
            return data
    return {}


def _is_readable(waited_for: socket.socket, seconds: float) -> bool:
    if not hasattr(select, "poll"):  # on Windows; elsewhere `select` fails past 1,024 files
        return bool(select.select([waited_for], [], [], seconds)[0])
    poller = select.poll()
    poller.register(waited_for, select.POLLIN)
    return bool(poller.poll(1000 * seconds))
