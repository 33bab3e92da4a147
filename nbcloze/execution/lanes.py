"""The lanes that no program is using, and which of them a program should go on in."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from nbcloze.errors import ExecutionError
from nbcloze.execution.interface import Program
from nbcloze.execution.lane import Done, Lane

_FRESH_SECONDS = 0.02  # that a new lane costs more than a fork


class IdleLanes:
    """Keeps a few. Several threads may use it at once."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._lanes: list[Lane] = []  # the one that was used last is last
        self._lock = threading.Lock()

    def take(self, program: Program, own_from: int) -> tuple[Lane, int] | None:
        """The lane and its parked kernel that save most, unless a new lane is better.

        Going on from a kernel ends those below it, which other programs may have wanted.
        """
        with self._lock:
            choices = []
            for lane in self._lanes:
                if (index := last_usable(lane, program, own_from)) is not None:
                    saved, whole = (seconds_of(lane.histories[at]) for at in (index, -1))
                    choices.append((saved - (whole - saved) / 2, saved, lane, index))
            if not choices:
                return None
            gain, _, lane, index = max(choices, key=lambda choice: choice[:2])
            if gain < -_FRESH_SECONDS and len(self._lanes) < self._most:
                return None
            self._lanes.remove(lane)
            return lane, index

    def put(self, lane: Lane) -> None:
        with self._lock:
            self._lanes.append(lane)
            spare = self._lanes[: max(len(self._lanes) - self._most, 0)]
            del self._lanes[: len(spare)]
        for each in spare:
            each.close()

    def clear(self) -> None:
        with self._lock:
            lanes, self._lanes = self._lanes, []
        for lane in lanes:
            with suppress(ExecutionError):  # the fork server has stopped, and its kernels with it
                lane.close()

    def close(self) -> None:
        self._most = 0
        self.clear()


def last_usable(lane: Lane, program: Program, own_from: int) -> int | None:
    """The last parked kernel that has run only this program's steps, and no other text of them."""
    histories = lane.histories
    if lane.key != program.key or not histories:
        return None
    common = 0
    for done, step in zip(histories[-1], program.steps[:-1], strict=False):
        is_text_right = common < own_from if done.is_canonical else done.step.code == step.code
        if done.step.key != step.key or not is_text_right:
            break
        common += 1
    places = (at for at, history in reversed([*enumerate(histories)]) if len(history) <= common)
    return next((at for at in places if _is_unnoticed(program, histories[: at + 1])), None)


def seconds_of(history: Sequence[Done]) -> float:
    return sum(done.result.seconds for done in history)


def _is_unnoticed(program: Program, histories: Sequence[Sequence[Done]]) -> bool:
    """Whether the program allows each of the forks that lead to the last of these."""
    return all(program.steps[len(history)].may_fork_before for history in histories)
