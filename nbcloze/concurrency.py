"""Doing work side by side in threads."""

import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")
_Done = TypeVar("_Done")


def side_by_side(
    work: Callable[[_Item], _Done], items: Iterable[_Item], threads: int
) -> Generator[_Done, None, None]:
    """Results as they come. Few items are started ahead, so memory does not grow with the class.

    The threads draw the items, so one that is slow to come holds up no finished result.
    """
    waiting, drawing = iter(items), threading.Lock()

    def work_on_next() -> list[_Done]:
        with drawing:
            drawn = list(islice(waiting, 1))
        return [work(item) for item in drawn]

    pool = ThreadPoolExecutor(threads)
    try:
        running = {pool.submit(work_on_next) for _ in range(2 * threads)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            results = [result for future in done for result in future.result()]
            running |= {pool.submit(work_on_next) for _ in results}
            yield from results
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # closing the executor ends the rest
