"""IPython's shell, made safe to run unattended."""

# ipykernel's methods have no annotations, and mypy takes inherited ones for ours.
# mypy: allow-untyped-calls

import subprocess
import sys
from typing import Any

from ipykernel.zmqshell import ZMQDisplayPublisher, ZMQInteractiveShell
from traitlets import Type

from nbcloze.kernel.figures import Formatter

_MOST_FIGURES = 50  # of one cell


class Publisher(ZMQDisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        shell: Any = self.shell
        shell.figures += any(kind.startswith("image/") for kind in data)
        if shell.figures == _MOST_FIGURES:
            shell.draw(False)  # thousands of figures would use up the cell's time
        super().publish(data, *args, **kwargs)

    def clear_output(self, wait: bool = False) -> None:
        super().clear_output(wait)
        shell: Any = self.shell
        shell.kernel.make_room_for_text()  # a progress display must keep its last lines


class Shell(ZMQInteractiveShell):
    display_pub_class = Type(Publisher)
    figures = 0

    def init_display_formatter(self) -> None:
        super().init_display_formatter()
        formatter: Any = self.display_formatter
        formatter.formatters["image/png"] = Formatter(parent=formatter)

    def draw(self, wanted: bool) -> None:
        """Switch the rendering of figures and other rich output on or off."""
        formatter: Any = self.display_formatter
        formatter.active_types = formatter.format_types if wanted else ["text/plain"]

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
        if relay := getattr(sys.stdout, "relay_descriptor", None):
            relay()
