"""IPython's shell, made safe to run unattended."""

# ipykernel's methods have no annotations, and mypy takes inherited ones for ours.
# mypy: allow-untyped-calls

import io
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ipykernel.zmqshell import ZMQDisplayPublisher, ZMQInteractiveShell
from IPython.core.pylabtools import select_figure_formats
from traitlets import Type

from nbcloze import limits
from nbcloze.kernel.figures import Formatter, OpenFigures
from nbcloze.kernel.saved_pictures import SavedPictures

_CANNOT_RUN = (126, 127)  # the exit codes for a program that is not executable, or not there


class Publisher(ZMQDisplayPublisher):
    """Publishes a cell's rich output, up to a number of figures."""

    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        shell: Any = self.shell
        shell.figures += any(kind.startswith("image/") for kind in data)
        if shell.figures == limits.CELL_FIGURES:
            shell.draw(False)  # thousands of figures would use up the cell's time
        super().publish(data, *args, **kwargs)

    def clear_output(self, wait: bool = False) -> None:
        super().clear_output(wait)
        shell: Any = self.shell
        shell.kernel.make_room_for_text()  # a progress display must keep its last lines


class Shell(ZMQInteractiveShell):
    """The shell in which notebooks run."""

    display_pub_class = Type(Publisher)
    figures = 0
    shown_error: BaseException | None = None
    was_refused_a_command = False
    streams: Sequence[Any] = ()  # the kernel's own stdout and stderr

    def init_display_formatter(self) -> None:
        super().init_display_formatter()
        formatter: Any = self.display_formatter
        formatter.formatters["image/png"] = Formatter(parent=formatter)

    def init_events(self) -> None:
        super().init_events()
        self.events.register("post_execute", self.mend_streams)  # first, since the others print
        self.open_figures = OpenFigures()
        self.events.register("post_execute", self.open_figures.show)
        pictures = SavedPictures(self)
        self.events.register("pre_run_cell", pictures.before_cell)
        self.events.register("post_run_cell", pictures.after_cell)

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        enabled = super().enable_matplotlib(self.open_figures.backend_for(gui))
        if self.open_figures.is_on:
            select_figure_formats(self, {"png"})
            sys.modules["matplotlib"].interactive(False)  # or each call would draw the figure
        return enabled

    def mend_streams(self) -> None:
        """Put ours back in place of a stream that can no longer be printed to."""
        for name, ours in zip(("stdout", "stderr"), self.streams, strict=False):
            if not _is_usable(getattr(sys, name, None)):
                setattr(sys, name, ours)

    def _showtraceback(self, etype: Any, evalue: Any, stb: Any) -> None:
        self.mend_streams()
        self.shown_error = evalue if isinstance(evalue, BaseException) else Exception(evalue)
        super()._showtraceback(etype, evalue, stb)

    def show_usage_error(self, exc: Any) -> None:
        self.shown_error = exc
        super().show_usage_error(exc)

    def remember(self, source: str) -> None:
        """Give a test cell its place in `In`, as a cell that was run in the usual way has."""
        history: Any = self.history_manager
        history.store_inputs(self.execution_count, source)
        self.execution_count += 1

    def draw(self, wanted: bool) -> None:
        """Switch the rendering of figures and other rich output on or off."""
        formatter: Any = self.display_formatter
        formatter.active_types = formatter.format_types if wanted else ["text/plain"]

    async def run_as_kernel(self, code: str) -> bool:
        """Run a cell as ipykernel does, with `await` on the running loop. Whether it ended well."""
        python = None
        if "await" in code or "async" in code:
            with suppress(Exception):  # `run_cell` will show it
                python = self.transform_cell(code)
        if python is None or not self.should_run_async(code, transformed_cell=python):
            result = self.run_cell(code, store_history=True)
        else:
            result = await self.run_cell_async(code, store_history=True, transformed_cell=python)
            self.events.trigger("post_execute")
            self.events.trigger("post_run_cell", result)
        failed_to_show = getattr(self, "_last_traceback_during_displayhook", False)
        self.payload_manager.clear_payload()  # type: ignore[union-attr]
        return bool(result.success) and not failed_to_show

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """IPython compiles the cell to find out, and is asked twice."""
        might = "await" in raw_cell or "async" in raw_cell
        return might and super().should_run_async(raw_cell, **options)

    def ask_exit(self) -> None:
        raise SystemExit("exit() stops only this cell when a notebook is graded")

    def system(self, cmd: str) -> None:
        """Run a `!` command without a terminal: those of the machine are out of bounds."""
        command = self.var_expand(cmd, depth=1)
        done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, stderr=1, check=False)
        self.user_ns["_exit_code"] = done.returncode
        self.was_refused_a_command |= done.returncode in _CANNOT_RUN
        if relay := getattr(sys.stdout, "relay_descriptor", None):
            relay()


def _is_usable(stream: Any) -> bool:
    try:
        stream.flush()
    except Exception:
        return False
    if isinstance(stream, io.IOBase) and not isinstance(stream, io.TextIOBase):
        return False
    is_read_only = isinstance(stream, io.TextIOWrapper) and not stream.writable()
    return hasattr(stream, "write") and not is_read_only and not getattr(stream, "closed", False)
