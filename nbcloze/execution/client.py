"""Running steps in one kernel, each within its time."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbcloze.errors import ExecutionError
from nbcloze.execution.collector import Collector
from nbcloze.execution.connections import IDLE, Connection
from nbcloze.execution.interface import Ending, Step, StepResult, Stop
from nbcloze.execution.watchdog import INTERVAL, Complaint, Watchdog
from nbcloze.kernel.protocol import REPLY, Reply, decode_reply

_START_SECONDS = 120
_INTERRUPT_SECONDS = 2  # for an interrupted cell to stop
_IDLE_SECONDS = 5  # for outputs that trail a reply
_BRIEF_SECONDS = 0.01  # a step this short has had no time to break a limit
_STARVED = 10  # times its limit that a step may wait for a core
_LEAST_PATIENCE = 30  # seconds
_HARDLY_RAN = Complaint(Stop.MACHINE, "the machine gave it almost no time")


class StartError(ExecutionError):
    """A kernel died as it started. No student code has run in it."""


class Client:
    """Sends one kernel its steps, and collects what comes back."""

    def __init__(self, connection: Connection, watchdog: Watchdog) -> None:
        self.connection, self._watchdog = connection, watchdog

    def wait_for_start(self, log: Path) -> None:
        """Return once the kernel hears us and we hear it."""
        while not self.connection.is_greeted(INTERVAL):
            if (
                died := self._watchdog.complaint()
            ) or self._watchdog.stopwatch.had > _START_SECONDS:
                printed = log.read_text(errors="replace") if log.exists() else ""
                failure = StartError if died else ExecutionError
                raise failure(f"A kernel did not start.\n{printed[-2000:]}")

    def execute(self, step: Step, seconds: float, outputs: Collector) -> StepResult:
        """Run a step. After a crash the kernel is of no further use."""
        had = self._watchdog.stopwatch.had
        result = self._execute(step, seconds, outputs)
        return replace(result, outputs=outputs.outputs, seconds=self._watchdog.stopwatch.had - had)

    def _execute(self, step: Step, seconds: float, outputs: Collector) -> StepResult:
        started, stopwatch = time.monotonic(), self._watchdog.stopwatch
        self.connection.send(step)
        deadline, lost = stopwatch.had + seconds, stopwatch.lost
        too_slow = Complaint(Stop.CELL_TIME, f"it ran for more than {round(seconds, 2):g} seconds")
        reply: dict[str, Any] | None = None
        idle = interrupted = False

        while reply is None or not idle:
            for kind, content in self.connection.receive(INTERVAL, outputs.has_room):
                if kind == REPLY and reply is None:  # forged ones must not buy time
                    reply, deadline = content, stopwatch.had + _IDLE_SECONDS
                idle |= (kind, content) == IDLE
                outputs.add(kind, content)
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
            self._watchdog.interrupt()
            self.connection.wake()
            interrupted, deadline = True, stopwatch.had + _INTERRUPT_SECONDS

        # Or the next step would be blamed for what this one took since the watchdog last looked.
        if time.monotonic() - started > _BRIEF_SECONDS and (complaint := self._watchdog.look()):
            return _stopped(Ending.CRASH, complaint)
        answer = decode_reply(reply.get("nbcloze"))
        if interrupted:
            return replace(
                _stopped(Ending.TIMEOUT, too_slow), reply=Reply(text_read=answer.text_read)
            )
        ending = Ending.OK if reply.get("status") == "ok" else Ending.ERROR
        return StepResult(ending, reply=answer)


def _stopped(ending: Ending, complaint: Complaint) -> StepResult:
    return StepResult(ending, cause=complaint.cause, stop=complaint.stop)
