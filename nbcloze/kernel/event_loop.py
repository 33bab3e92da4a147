"""The event loop in which each step runs, as cells do in Jupyter."""

import asyncio
import contextvars
import os
import selectors
import socket
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

_Done = TypeVar("_Done")


class EventLoop(asyncio.SelectorEventLoop):
    """A loop that a fork can take over: it keeps nothing in Linux but one pair of sockets."""

    _ssock: socket.socket  # asyncio's own pair, by which it wakes itself
    _csock: socket.socket

    def __init__(self) -> None:
        super().__init__(getattr(selectors, "PollSelector", selectors.SelectSelector)())
        asyncio.set_event_loop(self)
        self._context = contextvars.copy_context()  # one for all steps: NumPy keeps options in it

    @property
    def descriptors(self) -> list[int]:
        return [self._ssock.fileno(), self._csock.fileno()]

    @property
    def is_idle(self) -> bool:
        """Whether no task or timer waits for a later step."""
        return not asyncio.all_tasks(self) and not vars(self)["_scheduled"]

    def renew_sockets(self) -> None:
        for descriptor, fresh in zip(self.descriptors, socket.socketpair(), strict=True):
            with fresh:
                fresh.setblocking(False)
                os.dup2(fresh.fileno(), descriptor, inheritable=False)

    def finish(self, step: Coroutine[Any, Any, _Done]) -> _Done:
        """An interrupt that comes during an `await` cancels the step."""
        task = self.create_task(step, context=self._context)
        while not task.done():
            with suppress(RuntimeError, SystemExit):  # a cell stopped the loop, or a task exited
                try:
                    self.run_until_complete(task)
                except KeyboardInterrupt:
                    task.cancel()
        return task.result()
