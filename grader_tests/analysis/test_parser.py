"""Students are graded in threads, which all parse."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor

from nbcloze.analysis.parser import parse_python


def test_threads_can_parse_while_the_garbage_collector_switches_between_them():
    def let_others_run(phase, info):
        time.sleep(0)

    def parse_at(depth):
        return parse_at(depth - 1) if depth else parse_python("x = [f(1)]\n" * 500)

    gc.callbacks.append(let_others_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            sizes = [len(tree.body) for tree in pool.map(parse_at, range(24))]
    finally:
        gc.callbacks.remove(let_others_run)
    assert sizes == [500] * 24
