"""A kernel's printed output: cut short at the source, and in its own cell even when from C."""

# ipykernel's methods have no annotations, and mypy takes inherited ones for ours.
# mypy: allow-untyped-calls

import ctypes
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ipykernel.iostream import OutStream

from nbcloze.files import encodable

_CUT = "\n[The rest of this cell's output was cut.]\n"
_LOW_LEVEL_BYTES = 1 << 20


class CappedStream(OutStream):
    """`sys.stdout` or `sys.stderr`, with the matching descriptor written to a file.

    ipykernel relays a descriptor from a thread, so its text can land in a later cell, and relays
    forked children over TCP, which the sandbox forbids. A file read after each cell does both.
    """

    room = sys.maxsize
    listener: Callable[[str], None] | None = None

    def __init__(self, session: Any, thread: Any, name: str, **options: Any) -> None:
        super().__init__(session, thread, name, watchfd=False)
        self._descriptor = 1 if name == "stdout" else 2
        self._owner = os.getpid()

    def divert_descriptor(self, folder: Path) -> None:
        self._file = (folder / self.name).open("a+b", buffering=0)
        os.dup2(self._file.fileno(), self._descriptor)

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Stay open: later cells print too."""

    def write(self, string: str) -> int:
        if not isinstance(string, str):
            raise TypeError(f"write() argument must be str, not {type(string).__name__}")
        if self.listener:
            self.listener(string)
        if os.getpid() != self._owner:
            os.write(self._descriptor, string.encode(errors="replace"))
        elif self.room >= 0:
            kept, self.room = string[: self.room], self.room - len(string)
            text = kept if self.room >= 0 else kept + _CUT
            super().write(encodable(text))
        return len(string)

    def flush(self) -> None:
        # Flushing waits for another thread, which a forked child does not have.
        if os.getpid() == self._owner and self._flush_pending:
            super().flush()

    def relay_descriptor(self) -> None:
        if os.name == "posix":
            _libc.fflush(None)
        self._file.seek(0)
        if data := self._file.read(_LOW_LEVEL_BYTES):
            self._file.truncate(0)
            self.write(data.decode(errors="replace"))
        self.flush()


_libc: Any = ctypes.CDLL(None) if os.name == "posix" else None
