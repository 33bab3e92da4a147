"""Running identical programs only once."""

import os
import pickle
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Generic, TypeVar

from nbcloze.limits import MEGABYTE

# The temporary folder may be in memory. Programs that many students share come up early.
_MOST_BYTES = 256 * MEGABYTE

_Value = TypeVar("_Value")


class ResultCache(Generic[_Value]):
    """Keeps results in a nameless file, so that a large class does not fill the memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: dict[str, int] = {}
        self._lock = threading.Lock()
        self._running: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def get(self, key: str, compute: Callable[[], _Value]) -> _Value:
        """A thread that asks for what is being computed waits for it."""
        with self._lock:
            running = self._running[key]
        with running:
            if key in self._offsets:
                with self._lock:
                    self._file.seek(self._offsets[key])
                    earlier: _Value = pickle.load(self._file)  # written just below
                return earlier
            value = compute()
            with self._lock:
                if (offset := self._file.seek(0, os.SEEK_END)) < _MOST_BYTES:
                    pickle.dump(value, self._file)
                    self._offsets[key] = offset
            return value

    def close(self) -> None:
        self._file.close()
