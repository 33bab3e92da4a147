"""Seccomp's user notification: a system call that waits for another process to answer it."""

import ctypes
import os
import struct
from dataclasses import dataclass
from typing import Self

from nbcloze.sandbox import libc

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")
_CONTINUE = _AT_THIS_NUMBER = 1
_LONGEST_PATH = 4096


@dataclass(frozen=True)
class Call:
    """A waiting call. Its arguments are fixed, but the memory that they point to can change."""

    listener: int
    id: int
    thread: int
    number: int
    arguments: tuple[int, ...]

    @classmethod
    def receive(cls, listener: int) -> Self:
        buffer = ctypes.create_string_buffer(_NOTIFICATION.size)
        libc.call("ioctl", listener, _RECEIVE, buffer)
        call_id, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(buffer.raw)
        return cls(listener, call_id, thread, number, tuple(arguments))

    def integer(self, at: int) -> int:
        """An argument as Linux reads a C `int`: without its upper half."""
        return ctypes.c_int(self.arguments[at]).value

    def memory(self, at: int, size: int) -> bytes:
        with open(f"/proc/{self.thread}/mem", "rb", buffering=0) as memory:  # noqa: PTH123
            return os.pread(memory.fileno(), size, self.arguments[at])

    def path(self, at: int) -> str:
        return os.fsdecode(self.memory(at, _LONGEST_PATH).partition(b"\0")[0])

    def give(self, descriptor: int, *, number: int | None = None, flags: int) -> int:
        """Copy a descriptor to the caller, in place of `number` if that is given."""
        placing = (0, descriptor, 0) if number is None else (_AT_THIS_NUMBER, descriptor, number)
        request = struct.pack("=QIIiI", self.id, *placing, flags & os.O_CLOEXEC)
        return libc.call("ioctl", self.listener, _ADD_DESCRIPTOR, request)

    def succeed(self, result: int = 0) -> None:
        self._answer(result, 0, 0)

    def fail(self, error_number: int) -> None:
        self._answer(0, -error_number, 0)

    def proceed(self) -> None:
        """Let Linux run the call. Never safe on the strength of what was read from memory."""
        self._answer(0, 0, _CONTINUE)

    def _answer(self, result: int, error: int, flags: int) -> None:
        answer = struct.pack("=QqiI", self.id, result, error, flags)
        libc.call("ioctl", self.listener, _SEND, answer)
