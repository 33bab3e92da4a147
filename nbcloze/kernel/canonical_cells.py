"""Noticing when the text of a canonical cell is read: it is not the text that its student wrote.

Tracebacks, warnings, `help` and `inspect` all get a cell's text from `linecache`.
"""

import linecache
import sys
from typing import Any

from ipykernel.compiler import XCachingCompiler

_LINES = 2  # their place in an entry of the line cache


class Compiler(XCachingCompiler):
    """ipykernel's compiler, which also keeps watch on the canonical cells that it has cached."""

    canonical_step: int | None = None  # the step that is running, if its text is canonical
    first_read: int | None = None  # the earliest step whose canonical text has been read

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._steps: dict[str, int] = {}  # by file name, which equal cells share

    def cache(self, *arguments: Any, **options: Any) -> str:
        name: str = super().cache(*arguments, **options)
        if self.canonical_step is not None:
            entry = _WatchedEntry(linecache.cache[name])
            entry.compiler = self
            entry.step = self._steps.setdefault(name, self.canonical_step)
            linecache.cache[name] = entry
        return name

    def note_read(self, step: int) -> None:
        self.first_read = step if self.first_read is None else min(step, self.first_read)


class _WatchedEntry(tuple[Any, ...]):
    compiler: Compiler
    step: int

    def __getitem__(self, at: Any) -> Any:
        if at == _LINES and not _is_torch_noting_its_caller():
            self.compiler.note_read(self.step)
        return super().__getitem__(at)


def _is_torch_noting_its_caller() -> bool:
    """`torch.manual_seed` keeps a stack to show if CUDA fails, and here it never starts."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") in ("linecache", "traceback"):
        frame = frame.f_back
    return frame.f_code.co_name == "_lazy_call" and frame.f_globals["__name__"].startswith("torch.")
