"""Talking to one kernel over Jupyter's protocol."""

import json
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import zmq
from jupyter_client.connect import write_connection_file
from jupyter_client.session import DELIM, Session

from nbcloze import limits
from nbcloze.errors import ExecutionError
from nbcloze.execution.collector import Collector
from nbcloze.execution.interface import Ending, Step, StepResult, Stop
from nbcloze.execution.watchdog import INTERVAL, Complaint, Watchdog
from nbcloze.kernel.protocol import decode_reply, encode_request
from nbcloze.kernel.spec import KernelSpec

_START_SECONDS = 120
_GREETING_SECONDS = 0.3  # a warm kernel has greeted us by then
_INTERRUPT_SECONDS = 2  # for an interrupted cell to stop
_IDLE_SECONDS = 5  # for outputs that trail a reply
_BRIEF_SECONDS = 0.01  # a step this short has had no time to break a limit
_STARVED = 10  # times its limit that a step may wait for a core
_LEAST_PATIENCE = 30  # seconds
_HARDLY_RAN = Complaint(Stop.MACHINE, "the machine gave it almost no time")
_POLL_MILLISECONDS = int(INTERVAL * 1000)
_SIGNED_FRAMES = 5  # signature, header, parent header, metadata and content


class StartError(ExecutionError):
    """A kernel died as it started. No student code has run in it."""


class Client:
    """Sends one kernel its steps, and collects what comes back."""

    def __init__(self, spec: KernelSpec) -> None:
        self._spec = spec
        self._session = Session(key=os.urandom(16).hex().encode())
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

    def close(self) -> None:
        self._shell.close()
        self._iopub.close()

    def wait_for(self, pid: int, watchdog: Watchdog) -> None:
        """Return once the kernel hears us and we hear it."""
        self._pid, self._watchdog = pid, watchdog
        while not self._iopub.poll(_POLL_MILLISECONDS):
            if (died := watchdog.complaint()) or watchdog.stopwatch.had > _START_SECONDS:
                log = self._spec.log.read_text(errors="replace") if self._spec.log.exists() else ""
                failure = StartError if died else ExecutionError
                raise failure(f"A kernel did not start.\n{log[-2000:]}")
            # A kernel's greeting can be lost, or not be sent at all. It answers this on iopub too.
            if self._spec.command or watchdog.stopwatch.had > _GREETING_SECONDS:
                self._session.send(self._shell, "kernel_info_request", {})

    def execute(self, step: Step, seconds: float, outputs: Collector) -> StepResult:
        """Run a step. After a crash the kernel is of no further use."""
        had = self._watchdog.stopwatch.had
        result = self._execute(step, seconds, outputs)
        return replace(result, outputs=outputs.outputs, seconds=self._watchdog.stopwatch.had - had)

    def _execute(self, step: Step, seconds: float, outputs: Collector) -> StepResult:
        started, stopwatch = time.monotonic(), self._watchdog.stopwatch
        request, deadline, lost = self._send(step), stopwatch.had + seconds, stopwatch.lost
        too_slow = Complaint(Stop.CELL_TIME, f"it ran for more than {round(seconds, 2):g} seconds")
        reply: dict[str, Any] | None = None
        idle = interrupted = False

        while reply is None or not idle:
            ready = dict(self._poller.poll(_POLL_MILLISECONDS))
            if self._iopub in ready:
                kind, body = self._receive(self._iopub, request, outputs.has_room)
                idle |= kind == "status" and body.get("execution_state") == "idle"
                outputs.add(kind, body)
            if self._shell in ready:
                kind, body = self._receive(self._shell, request, limits.REPLY_BYTES.__ge__)
                if kind == "execute_reply" and reply is None:  # forged ones must not buy time
                    reply, deadline = body, stopwatch.had + _IDLE_SECONDS
            if (complaint := self._watchdog.complaint()) and reply is None:
                return _stopped(Ending.CRASH, too_slow if interrupted else complaint)
            patience = seconds if stopwatch.is_paused else _STARVED * seconds
            if stopwatch.lost - lost > max(patience, _LEAST_PATIENCE):
                return _stopped(Ending.CRASH, _HARDLY_RAN)
            if stopwatch.had < deadline:
                continue
            if reply is not None:
                break
            if interrupted or os.name != "posix":
                return _stopped(Ending.CRASH, too_slow)
            self._interrupt()
            interrupted, deadline = True, stopwatch.had + _INTERRUPT_SECONDS

        # Or the next step would be blamed for what this one took since the watchdog last looked.
        if time.monotonic() - started > _BRIEF_SECONDS and (complaint := self._watchdog.look()):
            return _stopped(Ending.CRASH, complaint)
        if interrupted:
            return _stopped(Ending.TIMEOUT, too_slow)
        ending = Ending.OK if reply.get("status") == "ok" else Ending.ERROR
        return StepResult(ending, reply=decode_reply(reply.get("nbcloze")))

    def _send(self, step: Step) -> str:
        content = {
            "code": step.code,
            "silent": False,
            "store_history": True,
            "user_expressions": {},
            "allow_stdin": False,
            "stop_on_error": False,
        }
        metadata = {"nbcloze": encode_request(step.request)}
        sent: Any = self._session.send(self._shell, "execute_request", content, metadata=metadata)
        return str(sent["header"]["msg_id"])

    def _interrupt(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._pid, signal.SIGINT)
        # In an `await`, ipykernel acts on the signal only once something else wakes it.
        self._session.send(self._shell, "kernel_info_request", {})

    def _connect(self, kind: int, port: int) -> "zmq.Socket[bytes]":
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
        socket.linger = 0
        socket.reconnect_ivl = 2  # milliseconds; the kernel is not listening yet
        socket.reconnect_ivl_max = 10
        transport, place = self._address["transport"], self._address["ip"]
        socket.connect(f"{transport}://{place}{'-' if transport == 'ipc' else ':'}{port}")
        self._poller.register(socket, zmq.POLLIN)
        return socket

    def _receive(
        self, socket: "zmq.Socket[bytes]", request: str, has_room: Callable[[int], bool]
    ) -> tuple[str, dict[str, Any]]:
        """The type and content of the next message; nothing of one that is not for `request`."""
        frames = socket.recv_multipart()
        with suppress(ValueError):  # a malformed message
            signed = frames[frames.index(DELIM) + 1 :]
            _, header, parent, _, content = signed[:_SIGNED_FRAMES]
            if _parse(parent).get("msg_id") == request:
                kind = str(_parse(header).get("msg_type"))
                is_output = kind not in ("status", "execute_input") and not kind.startswith("comm")
                fits = has_room(len(content)) if is_output else kind == "status"
                return kind, _parse(content) if fits else {}
        return "", {}


def _stopped(ending: Ending, complaint: Complaint) -> StepResult:
    return StepResult(ending, cause=complaint.cause, stop=complaint.stop)


def _parse(text: Any) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(data := json.loads(text), dict):
            return data
    return {}
