"""One program's way through a lane: where it forks, whose text it runs, and the time it has."""

import math
from collections.abc import Sequence
from dataclasses import replace

from nbcloze.execution.collector import Collector
from nbcloze.execution.interface import Ending, Program, Step, StepResult, Stop
from nbcloze.execution.lane import Done, Lane
from nbcloze.execution.lanes import seconds_of
from nbcloze.execution.tree import Route
from nbcloze.limits import MEGABYTE, Limits

# A fork costs about this much, with the pages that it goes on to copy.
FORK_SECONDS = 0.03
# After this much work a kernel is parked anyway, for second marking or a crash to go on from.
CHECKPOINT_SECONDS = 0.6


class TextReadError(Exception):
    """A step read canonical text. The program must run its own text, from that cell on."""

    def __init__(self, step: int) -> None:
        self.step = step


class Traversal:
    """Runs a program's steps, in as many kernels as its crashes call for."""

    def __init__(self, program: Program, route: Route, limits: Limits, *, may_park: bool) -> None:
        self._program, self._route, self._limits = program, route, limits
        self._may_park = may_park
        self.history: list[Done] = []

    @property
    def is_finished(self) -> bool:
        return len(self.history) == len(self._program.steps) or self._time_left() <= 0

    @property
    def results(self) -> list[StepResult]:
        rest = len(self._program.steps) - len(self.history)
        return [done.result for done in self.history] + [StepResult(Ending.NOT_REACHED)] * rest

    def go_on(self, lane: Lane, behind: Sequence[Done]) -> None:
        """Until it ends or crashes, in a kernel that has these steps behind it."""
        self.history[: len(behind)] = behind
        for at in range(len(behind), len(self.history)):  # it has crashed, and gets back there
            if self.history[at].result.ending is not Ending.CRASH and not self._replay(lane, at):
                return
        parked_at = len(behind)
        while not self.is_finished:
            at = len(self.history)
            if self._is_worth_parking(lane, parked_at):
                lane.park(self.history)
                parked_at = at  # one that refused is not asked again at once
            step = self._program.steps[at]
            is_canonical = step.canonical is not None and at < self._route.shared_steps
            done = self._execute(lane, at, is_canonical=is_canonical)
            self.history.append(done)
            if done.result.ending is Ending.CRASH:
                return

    def _replay(self, lane: Lane, at: int) -> bool:
        first = self.history[at]
        again = self._execute(lane, at, is_canonical=first.is_canonical).result
        # It is then left out from now on, or each replay would end here.
        if again.ending is Ending.CRASH:
            self.history[at] = replace(first, result=replace(again, outputs=(), size=0))
        return again.ending is not Ending.CRASH

    def _execute(self, lane: Lane, at: int, *, is_canonical: bool) -> Done:
        limits, step = self._limits, self._program.steps[at]
        used = sum(done.result.size for done in self.history[:at])
        room = min(limits.notebook_output_mb * MEGABYTE - used, limits.output_mb * MEGABYTE)
        outputs = Collector(int(room) if step.keep_output else 0)
        left = self._time_left(at)
        cell_seconds = max(limits.cell_seconds or 0, 0) or math.inf  # nbgrader's -1 is no limit
        seconds = min(left, cell_seconds, self._program.patience, step.patience)

        result = lane.client.execute(
            _canonical(step, at) if is_canonical else step, seconds, outputs
        )
        ran = [done.is_canonical for done in self.history[:at]] + [is_canonical]
        if (read := result.reply.text_read) is not None and 0 <= read <= at and ran[read]:
            raise TextReadError(read)
        if result.stop is Stop.CELL_TIME and seconds == left:
            cause = f"the notebook ran for more than {limits.notebook_seconds:g} seconds"
            result = replace(result, cause=cause, stop=Stop.NOTEBOOK_TIME)
        kept = result.outputs if step.keep_output else ()
        return Done(step, is_canonical, replace(result, outputs=kept, size=outputs.used))

    def _is_worth_parking(self, lane: Lane, parked_at: int) -> bool:
        at = len(self.history)
        if not self._may_park or not self._program.steps[at].may_fork_before:
            return False
        if any(done.result.may_be_disturbed for done in self.history):
            return False  # it will be run again, from before that step
        least = FORK_SECONDS if at in self._route.forks else CHECKPOINT_SECONDS
        least += 2 * lane.seconds_to_restore
        is_last = at == len(self._program.steps) - 1 and at not in self._route.forks
        return at > parked_at and not is_last and seconds_of(self.history[parked_at:]) >= least

    def _time_left(self, before: int | None = None) -> float:
        """Of the notebook's time. A step counts in full for each program that shares it."""
        left, to_replay = self._limits.notebook_seconds, 0.0
        for done in self.history[:before]:
            result = done.result
            if not (done.step.may_hang and result.stop is Stop.CELL_TIME):
                left -= result.seconds
            if result.ending is Ending.CRASH:
                left -= to_replay  # even if a parked kernel spared it
            else:
                to_replay += result.seconds
        return left


def _canonical(step: Step, at: int) -> Step:
    assert step.canonical is not None
    return replace(step.asking(canonical_step=at), code=step.canonical)
