"""The kernel's end of its socket to the grader. It needs no thread, so a kernel can be forked."""

import os
import socket
import threading
from typing import Any

from jupyter_client.session import Session

from nbcloze.kernel.protocol import Message, decode_message, encode_line

_CHUNK = 1 << 16


class Channel:
    """Receives one request at a time, and sends what it causes."""

    def __init__(self, connected: socket.socket) -> None:
        self._lock = threading.RLock()  # a cell's threads and signal handlers print too
        self._number = 0
        self.descriptors: list[int] = []  # that came with the last request
        self.move_to(connected)

    def move_to(self, connected: socket.socket) -> None:
        connected.setblocking(True)  # whatever default a cell has set
        connected.set_inheritable(False)
        self.socket, self._owner = connected, os.getpid()

    @property
    def is_mine(self) -> bool:
        """False in a process that a cell has forked."""
        return os.getpid() == self._owner

    def receive(self) -> Message:
        """The process ends when the grader has gone."""
        line, self.descriptors = bytearray(), []
        while not line.endswith(b"\n"):
            if hasattr(socket, "AF_UNIX"):
                chunk, descriptors, _, _ = socket.recv_fds(self.socket, _CHUNK, 1)
                self.descriptors += descriptors
            else:
                chunk = self.socket.recv(_CHUNK)
            if not chunk:
                os._exit(0)
            line += chunk
        message = decode_message(bytes(line))
        self._number = message.number
        return message

    def send(self, kind: str, content: Any) -> None:
        if self.is_mine:
            line = encode_line(self._number, kind, content)
            with self._lock:
                self.socket.sendall(line)


class ChannelSession(Session):
    """Takes the messages that ipykernel's shell would publish, and sends them down the channel."""

    channel: Channel | None = None  # none while libraries load in the fork server

    def send(self, stream: Any, msg_or_type: Any, content: Any = None, *_: Any, **__: Any) -> None:
        if isinstance(msg_or_type, dict):
            msg_or_type, content = msg_or_type["header"]["msg_type"], msg_or_type["content"]
        if self.channel and not msg_or_type.startswith("comm"):  # no page shows a widget's state
            self.channel.send(msg_or_type, content)
