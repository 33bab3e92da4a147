"""What happens while a test runs, apart from its raising: errors shown, complaints, and prying."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

from nbcloze.kernel.authors import Author, Authors
from nbcloze.kernel.protocol import Reply

# Audit events by which code gets hold of its callers' frames, or of all that there is.
_PRYING = frozenset(
    {
        "sys._getframe", "sys._current_frames", "sys.settrace", "sys.setprofile",
        "gc.get_objects", "gc.get_referrers", "gc.get_referents",
    }
)  # fmt: skip
_FRAME_ATTRIBUTES = frozenset({"f_code", "tb_frame", "gi_frame", "cr_frame"})
_TRACEBACK = "Traceback (most recent call last)"


class Watch:
    """Notes these in the reply of the test that is running."""

    def __init__(self, authors: Authors) -> None:
        self._authors = authors
        self._reply: Reply | None = None
        self._is_hooked = self._is_hidden = self._is_unraisable = False

    @contextmanager
    def during(self, reply: Reply, *, hidden: bool) -> Iterator[None]:
        if hidden and not self._is_hooked:
            sys.addaudithook(self._on_audit_event)  # for good: a hook cannot be taken out
            self._is_hooked = True
        self._reply, self._is_hidden, self._is_unraisable = reply, hidden, False
        started, waited = time.monotonic(), _seconds_waited()
        try:
            yield
        finally:
            self._reply, self._is_hidden = None, False
            if _seconds_waited() - waited > (time.monotonic() - started) / 2:
                reply.starved = True

    def on_stderr(self, text: str) -> None:
        """nbgrader fails a test for any such text. We count what the test itself says there."""
        if self._reply is None:
            return
        # Python reports a failed `__del__` from whichever frame happens to be running.
        self._is_unraisable |= text.startswith("Exception ignored")
        if text.startswith("Exception in thread"):
            self._complain("An error in a thread.")
        frame: FrameType | None = sys._getframe()
        while frame and self._authors.of(frame.f_code.co_filename) is Author.PYTHON:
            if frame.f_globals.get("__name__") == "warnings" and "UserWarning" not in text:
                return  # from arithmetic or the like, and not from the test's `warn`
            frame = frame.f_back
            if frame and frame.f_code.co_name == "relay_descriptor":
                if _TRACEBACK in text:  # from a program that the test ran
                    self._complain(text.strip()[-1000:])
                return
        by_master = frame and self._authors.of(frame.f_code.co_filename) is Author.MASTER
        if by_master and text.strip() and not self._is_unraisable:
            self._complain(text.strip()[:1000])

    def _complain(self, text: str) -> None:
        if self._reply and not self._reply.complaint:
            self._reply.complaint = text

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_hidden or self._reply is None:
            return
        if event in _PRYING or (
            event == "object.__getattr__" and arguments[1] in _FRAME_ATTRIBUTES
        ):
            self._is_hidden = False  # looking at frames raises these events too
            frame = sys._getframe().f_back
            while frame and frame.f_globals is getattr(
                sys.modules.get("inspect"), "__dict__", None
            ):
                frame = frame.f_back
            if frame and self._authors.of(frame.f_code.co_filename) is Author.STUDENT:
                self._reply.pried = True
            self._is_hidden = True


def _seconds_waited() -> float:
    """How long this thread has stood in line for a core."""
    with suppress(OSError):
        return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
    return 0
