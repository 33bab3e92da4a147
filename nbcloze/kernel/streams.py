"""A kernel's printed output: cut short at the source, and in its own cell even when from C."""

import ctypes
import io
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbcloze.files import encodable
from nbcloze.kernel.channel import Channel

_CUT = "\n[The rest of this cell's output was cut.]\n"
_LOW_LEVEL_BYTES = 1 << 20


class CappedStream(io.TextIOBase):
    """`sys.stdout` or `sys.stderr`, with the matching descriptor written to a file.

    ipykernel relays a descriptor from a thread, so its text can land in a later cell, and relays
    forked children over TCP, which the sandbox forbids. A file read after each cell does both.
    """

    encoding = "UTF-8"
    room = sys.maxsize
    listener: Callable[[str], None] | None = None
    file: io.FileIO

    def __init__(self, channel: Channel, name: str) -> None:
        self.name = name
        self._channel = channel
        self._descriptor = 1 if name == "stdout" else 2
        self._unsent: list[str] = []
        self._lock = threading.RLock()

    def divert_descriptor(self, folder: Path) -> None:
        self.file = io.FileIO(folder / self.name, "a+")
        os.dup2(self.file.fileno(), self._descriptor)

    @property
    def is_diverted(self) -> bool:
        """False once a cell has closed the descriptor, or led it elsewhere."""
        with suppress(OSError):
            return os.path.sameopenfile(self.file.fileno(), self._descriptor)
        return False

    def reopen(self, folder: Path) -> None:
        """In a fork, whose parent's file is gone. The descriptors keep their numbers."""
        numbers = [self.file.fileno(), *([self._descriptor] if self.is_diverted else [])]
        with io.FileIO(folder / self.name, "a+") as file:
            for number in numbers:
                os.dup2(file.fileno(), number, inheritable=number == self._descriptor)

    def fileno(self) -> int:
        return self._descriptor

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Stay open: later cells print too."""

    def write(self, string: str) -> int:
        if not isinstance(string, str):
            raise TypeError(f"write() argument must be str, not {type(string).__name__}")
        if self.listener:
            self.listener(string)
        if not self._channel.is_mine:
            os.write(self._descriptor, string.encode(errors="replace"))
        elif self.room >= 0:
            kept, self.room = string[: self.room], self.room - len(string)
            with self._lock:
                self._unsent.append(kept if self.room >= 0 else kept + _CUT)
            if "\n" in string:  # so that a cell which is killed has shown its lines
                self.flush()
        return len(string)

    def flush(self) -> None:
        if not self._channel.is_mine:
            return
        with self._lock:
            text, self._unsent = "".join(self._unsent), []
            if text:
                self._channel.send("stream", {"name": self.name, "text": encodable(text)})

    def relay_descriptor(self) -> None:
        if os.name == "posix":
            _libc.fflush(None)
        self.file.seek(0)
        if data := self.file.read(_LOW_LEVEL_BYTES):
            self.file.truncate(0)
            self.write(data.decode(errors="replace"))
        self.flush()


_libc: Any = ctypes.CDLL(None) if os.name == "posix" else None
