"""Talking to a kernel that is not our own, over Jupyter's protocol."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import zmq
from jupyter_client.connect import write_connection_file
from jupyter_client.session import DELIM, Session

from nbcloze import limits
from nbcloze.execution.connections import Received, parse
from nbcloze.execution.interface import Step
from nbcloze.kernel.spec import KernelSpec

_SIGNED_FRAMES = 5  # signature, header, parent header, metadata and content


class JupyterConnection:
    """Unlike jupyter_client, it drops oversized output before parsing it."""

    def __init__(self, spec: KernelSpec) -> None:
        self._session = Session(key=os.urandom(16).hex().encode())
        self._request = ""
        ipc = os.name == "posix"
        _, self._address = write_connection_file(
            str(spec.connection_file),
            transport="ipc" if ipc else "tcp",
            ip=f"{spec.scratch}/socket" if ipc else "127.0.0.1",
            key=self._session.key,
        )
        self._poller = zmq.Poller()
        self._shell = self._connect(zmq.DEALER, self._address["shell_port"])
        self._iopub = self._connect(zmq.SUB, self._address["iopub_port"])
        self._iopub.subscribe(b"")

    def is_greeted(self, seconds: float) -> bool:
        self.wake()  # a greeting can be lost, or not be sent at all. It answers this on iopub too
        return bool(self._iopub.poll(int(1000 * seconds)))

    def send(self, step: Step) -> None:
        content = {
            "code": step.code,
            "silent": False,
            "store_history": True,
            "user_expressions": {},
            "allow_stdin": False,
            "stop_on_error": False,
        }
        sent: Any = self._session.send(self._shell, "execute_request", content)
        self._request = sent["header"]["msg_id"]

    def receive(self, seconds: float, has_room: Callable[[int], bool]) -> Iterator[Received]:
        ready = dict(self._poller.poll(int(1000 * seconds)))
        if self._iopub in ready:
            yield self._receive(self._iopub, has_room)
        if self._shell in ready:
            yield self._receive(self._shell, limits.REPLY_BYTES.__ge__)

    def wake(self) -> None:
        """In an `await`, ipykernel acts on a signal only once something else comes."""
        self._session.send(self._shell, "kernel_info_request", {})

    def close(self) -> None:
        self._shell.close()
        self._iopub.close()

    def _connect(self, kind: int, port: int) -> "zmq.Socket[bytes]":
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
        socket.linger = 0
        socket.reconnect_ivl = 2  # milliseconds; the kernel is not listening yet
        socket.reconnect_ivl_max = 10
        transport, place = self._address["transport"], self._address["ip"]
        socket.connect(f"{transport}://{place}{'-' if transport == 'ipc' else ':'}{port}")
        self._poller.register(socket, zmq.POLLIN)
        return socket

    def _receive(self, socket: "zmq.Socket[bytes]", has_room: Callable[[int], bool]) -> Received:
        """The next message; nothing of one that is not for the last step."""
        frames = socket.recv_multipart()
        with suppress(ValueError):  # a malformed message
            signed = frames[frames.index(DELIM) + 1 :]
            _, header, parent, _, content = signed[:_SIGNED_FRAMES]
            if parse(parent).get("msg_id") == self._request:
                kind = str(parse(header).get("msg_type"))
                is_output = kind not in ("status", "execute_input") and not kind.startswith("comm")
                fits = has_room(len(content)) if is_output else kind == "status"
                return kind, parse(content) if fits else {}
        return "", {}
