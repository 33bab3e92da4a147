"""Doing work side by side in threads."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Done = TypeVar("_Done")
_NO_MORE = object()


def side_by_side(
    work: Callable[[_Item], _Done], groups: Iterable[Iterable[_Item]], threads: int
) -> Generator[_Done, None, None]:
    """Results as they come. A thread takes one group at a time, and does its items in order.

    Few results wait to be taken, so memory does not grow with the class.
    """
    waiting, drawing = iter(groups), threading.Lock()
    done: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()
    room, stopped = threading.Semaphore(4 * threads), threading.Event()

    def next_group() -> Iterable[_Item] | None:
        with drawing:
            return next(waiting, None)

    def work_through() -> None:
        try:
            for item in (item for group in iter(next_group, None) for item in group):
                room.acquire()
                if stopped.is_set():
                    return
                done.put((work(item), None))
        except BaseException as error:
            done.put((None, error))
        else:
            done.put((_NO_MORE, None))

    for _ in range(threads):
        threading.Thread(target=work_through).start()
    try:
        running = threads
        while running:
            result, error = done.get()
            if error:
                raise error
            if result is _NO_MORE:
                running -= 1
            else:
                room.release()
                yield result
    finally:
        stopped.set()  # closing the executor ends the work that has begun
        room.release(threads)
