"""One scratch folder, the kernels that are parked in it, and the one branch that runs there.

Paths survive a fork, so a kernel and all its forks have one folder, and only one of them may run at
a time. Each parked kernel is the parent of the next. A program that goes on from one of them ends
those below it first, so every process in a lane has run only steps that this program has too.
"""

import signal
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from nbcloze.execution.client import Client
from nbcloze.execution.connections import Connection, OwnConnection
from nbcloze.execution.interface import Program, Step, StepResult
from nbcloze.execution.launcher import Launcher
from nbcloze.execution.process_group import (
    freeze,
    members,
    resident_bytes,
    send_signal,
    signs_of_life,
)
from nbcloze.execution.scratch import Entry, Scratch
from nbcloze.execution.watchdog import INTERVAL, Watchdog
from nbcloze.kernel.protocol import REPLY, Branch, Park, Reap, Reply, Request, Resume, decode_reply
from nbcloze.kernel.spec import KernelSpec
from nbcloze.limits import MEGABYTE

_MOST_PARKED = 32
_ANSWER_SECONDS = 20
_BYTES_A_SECOND = 500 * MEGABYTE


class LaneError(Exception):
    """A parked kernel or its folder is no longer as it was, so the lane is of no further use."""


@dataclass(frozen=True)
class Done:
    """A step that a kernel has behind it."""

    step: Step
    is_canonical: bool  # its canonical text ran
    result: StepResult


@dataclass
class _Parked:
    pid: int
    connection: OwnConnection
    history: Sequence[Done]
    files: dict[str, Entry]
    growth: int  # of its memory since the lane began, in bytes
    signs: dict[str, str] | None = None  # of life, while it is frozen


class Lane:
    """Only one thread may use it at a time."""

    client: Client  # of the kernel that runs
    _is_ended: bool
    _ending_signal: int

    def __init__(self, launcher: Launcher, spec: KernelSpec, program: Program, *, warm: bool):
        """Starts a fresh kernel. `spec` has no folder yet."""
        self.key = program.key
        self.is_harmed = False  # something has touched a parked kernel
        self._launcher, self._parked = launcher, list[_Parked]()
        with ExitStack() as stack:
            self._spec = spec = replace(spec, scratch=str(stack.enter_context(launcher.scratch())))
            for folder in (spec.work, spec.home, spec.temp):
                folder.mkdir()
            self._scratch = Scratch(Path(spec.scratch), spec.work, program.files)
            connection, spec = _connection(spec)
            stack.enter_context(closing(connection))
            self._group = stack.enter_context(launcher.kernel(spec, warm=warm))
            self._run_in(self._group, connection)
            self.client.wait_for_start(spec.log)
            self._memory_at_start = resident_bytes(self._group)
            self._closing = stack.pop_all()

    @property
    def histories(self) -> list[Sequence[Done]]:
        """What each parked kernel has behind it, from the first to the last."""
        return [each.history for each in self._parked]

    @property
    def seconds_to_restore(self) -> float:
        """The given files are read through before each branch."""
        return self._scratch.given_bytes / _BYTES_A_SECOND

    def park(self, history: Sequence[Done]) -> bool:
        """Keep the running kernel as it is, and go on in its fork. False if that is not safe."""
        connection = self.client.connection
        growth = resident_bytes(self._pid) - self._memory_at_start
        is_alone = self._running() == [self._pid]
        if not (is_alone and self._has_room_for(growth) and isinstance(connection, OwnConnection)):
            return False
        try:
            files = self._scratch.save()
        except OSError:
            return False
        if not self._ask(connection, Park()).finished:
            return False
        self._parked.append(_Parked(self._pid, connection, [*history], files, growth))
        self._branch()
        return True

    def resume(self, index: int) -> None:
        """Go on in a new fork of this parked kernel."""
        self._check_parked()
        for each in self._parked[index + 1 :]:
            each.connection.close()
        has_later = len(self._parked) > index + 1
        del self._parked[index + 1 :]
        self._thaw()
        if has_later:
            self._reap()
        self._branch()

    def end_branch(self) -> int:
        """Kill what runs. Returns the signal that ended its kernel, which may be our own."""
        if self._is_ended:
            return self._ending_signal
        self._is_ended = True
        self.client.connection.close()
        send_signal(self._running(), signal.SIGKILL)
        try:
            self._check_parked()
            self._thaw()
            self._ending_signal = self._reap()
            self._freeze()
        except LaneError:
            self.is_harmed = True
        return self._ending_signal

    def close(self) -> None:
        for connection in (self.client.connection, *(each.connection for each in self._parked)):
            connection.close()
        self._closing.close()

    def _has_room_for(self, growth: int) -> bool:
        held = sum(each.growth for each in self._parked) + growth  # at worst, they share no page
        room = min(self._spec.limits.memory_mb * MEGABYTE, psutil.virtual_memory().available / 4)
        return len(self._parked) < _MOST_PARKED and held <= room

    def _run_in(self, pid: int, connection: Connection) -> None:
        self._pid, self._is_ended, self._ending_signal = pid, False, 0
        watchdog = Watchdog(
            pid,
            self._running,
            Path(self._spec.scratch),
            self._spec.limits,
            given_bytes=self._scratch.given_bytes,
            ending_signal=self._signal_that_ended_it,
        )
        self.client = Client(connection, watchdog)

    def _signal_that_ended_it(self) -> int | None:
        return self.end_branch() if self._parked else self._launcher.ask(signal=self._pid)

    def _running(self) -> list[int]:
        return members(self._group, besides=[each.pid for each in self._parked])

    def _branch(self) -> None:
        parent = self._parked[-1]
        ours, theirs = socket.socketpair()
        connection = OwnConnection(peer=ours)
        with theirs, ExitStack() as unless_it_runs:
            unless_it_runs.callback(connection.close)
            self._ask(parent.connection, Branch(), theirs.fileno())
            theirs.close()
            self._freeze()
            forks = self._running()  # not as the parent says: we signal this process
            try:
                self._scratch.restore(parent.files)
            except (OSError, RecursionError) as error:
                raise LaneError from error
            if len(forks) != 1 or not self._ask(connection, Resume()).finished:
                raise LaneError
            unless_it_runs.pop_all()
        self._run_in(forks[0], connection)

    def _reap(self) -> int:
        """The answer shows that no process of a branch is left, however it tried to stay."""
        send_signal(self._running(), signal.SIGKILL)
        return self._ask(self._parked[-1].connection, Reap()).signal

    def _freeze(self) -> None:
        try:
            self._parked[-1].signs = freeze(self._parked[-1].pid)
        except OSError as error:
            raise LaneError from error

    def _thaw(self) -> None:
        send_signal([self._parked[-1].pid], signal.SIGCONT)

    def _check_parked(self) -> None:
        """A kernel that has not run has learnt nothing of its branches, nor been harmed."""
        if any(signs_of_life(each.pid) != each.signs for each in self._parked):
            raise LaneError

    def _ask(
        self, connection: OwnConnection, request: Request, descriptor: int | None = None
    ) -> Reply:
        connection.send(Step(request=request), descriptor)
        deadline = time.monotonic() + _ANSWER_SECONDS
        while time.monotonic() < deadline and not connection.is_closed:
            for kind, content in connection.receive(INTERVAL, lambda _: False):
                if kind == REPLY:
                    return decode_reply(content.get("nbcloze"))
            if isinstance(request, Reap):  # one may have forked as we killed it
                send_signal(self._running(), signal.SIGKILL)
        raise LaneError


def _connection(spec: KernelSpec) -> tuple[Connection, KernelSpec]:
    if spec.command:
        from nbcloze.execution.jupyter_connection import JupyterConnection  # seldom needed

        return JupyterConnection(spec), spec
    connection, address = OwnConnection.listening(spec.scratch)
    return connection, replace(spec, address=address)
