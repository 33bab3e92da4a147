"""Running identical programs only once."""

import os
import pickle
import tempfile
import threading
from collections import defaultdict
from collections.abc import Sequence

from nbcloze.execution.interface import Executor, Program, StepResult
from nbcloze.limits import MEGABYTE

# The temporary folder may be in memory. Programs that many students share come up early.
_MOST_BYTES = 256 * MEGABYTE


class CachingExecutor:
    """Keeps results in a nameless file, so that a large class does not fill the memory."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: dict[str, int] = {}
        self._lock = threading.Lock()
        self._running: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def run(self, program: Program) -> Sequence[StepResult]:
        with self._lock:
            running = self._running[program.digest]
        with running:
            if program.digest in self._offsets:
                with self._lock:
                    self._file.seek(self._offsets[program.digest])
                    earlier: Sequence[StepResult] = pickle.load(self._file)  # written just below
                return earlier
            results = self._executor.run(program)
            with self._lock:
                if (offset := self._file.seek(0, os.SEEK_END)) < _MOST_BYTES:
                    pickle.dump(results, self._file)
                    self._offsets[program.digest] = offset
            return results

    def close(self) -> None:
        self._file.close()
