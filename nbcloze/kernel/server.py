"""The kernel: a real ipykernel that also takes orders from the grader.

An order travels in the metadata of an ordinary execute request, under "nbcloze":

    draw       whether to render figures
    imports    library functions to pin, before any student code has run
    given      the files that are the master's
    by_master  this cell is the master's
    relocate   lead this cell's paths to the files that are here
    pins       functions that this cell defines and that tests call
    modules    report the libraries that are loaded
    liars      report where tests compared an object that claims to match everything

and for a piece of a test, which runs in place of the request's code:

    test       the piece, compiled
    cell       which test it is of
    history    on the first piece, the text to put into `In`
    private    for a hidden piece, the names that it assigns
    is_key     this is the master's own run
    rebound    pinned functions that the master's run showed to be mocked
    timed      it reads the clock
    source     its text, if it asks `inspect` for that
    keep_figures  for the next piece of the same cell

The answer is JSON text in the reply, under the same key.
"""

# ipykernel's methods have no annotations, and mypy takes inherited ones for ours.
# mypy: allow-untyped-calls

import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn
from unittest.mock import patch

from ipykernel import ipkernel
from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp
from traitlets import Type
from traitlets.config import Config

from nbcloze.kernel.failures import NoKeyboardError
from nbcloze.kernel.seeds import seed_everything
from nbcloze.kernel.shell import Shell
from nbcloze.kernel.spec import KernelSpec
from nbcloze.kernel.streams import CappedStream
from nbcloze.kernel.test_runner import TestRunner
from nbcloze.limits import MEGABYTE

_TEXT_SHARE = 20


class Kernel(IPythonKernel):
    shell_class = Type(Shell)
    shell: Any
    tests: TestRunner
    streams: list[CappedStream]
    text_per_cell: int

    def __init__(self, **options: Any) -> None:
        # For its debugger, ipykernel looks into every loaded module. In a fork, that copies
        # thousands of pages.
        with patch.object(ipkernel, "sys", SimpleNamespace(**vars(sys) | {"modules": {}})):
            super().__init__(**options)

    async def do_execute(  # type: ignore[override]
        self, code: str, silent: bool, *, cell_meta: dict[str, Any], **options: Any
    ) -> dict[str, Any]:
        order = cell_meta.get("nbcloze", {})
        self.shell.figures = 0
        self.shell.draw(order.get("draw", True))
        self.make_room_for_text()
        self.tests.offer()
        self.tests.pins.pin_imports(order.get("imports", []))
        self.tests.authors.add_given_files(order.get("given", []))

        pid = os.getpid()
        reply: dict[str, Any] = {"status": "ok"}
        answer = {}
        if "test" in order:
            if "history" in order:
                self.shell.remember(order["history"])
            answer = await self.tests.run(order)
            if "private" in order:
                self.shell.draw(False)
            if not order.get("keep_figures"):
                self.shell.events.trigger("post_execute")  # or they would show in the next cell
        elif code:
            with self._running_cell(code, order, answer):
                reply = await super().do_execute(code, silent, **options)
        if os.getpid() != pid:
            os._exit(0)  # a child that the cell forked must not go on as a second kernel
        self.tests.pins.pin_names(order.get("pins", []))
        if order.get("modules"):
            answer["modules"] = _libraries()
        if order.get("liars"):
            answer["liars"] = self.tests.suspects.liars()
        if answer.get("error", {}).get("type") == "KeyboardInterrupt":
            answer["disturbed"] = True  # unless it was the grader that interrupted

        self.shell.mend_streams()
        self.relay_descriptors()
        return reply | {"nbcloze": json.dumps(answer)}  # as text, since NaN is not JSON

    @contextmanager
    def _running_cell(
        self, code: str, order: dict[str, Any], answer: dict[str, Any]
    ) -> Iterator[None]:
        shell, tests = self.shell, self.tests
        shell.shown_error, shell.was_refused_a_command = None, False
        tests.relocator.is_on = bool(order.get("relocate"))
        if order.get("by_master"):
            tests.authors.add_given_cell(code)
        with tests.pins.following_star_imports() if order.get("by_master") else nullcontext():
            yield
        tests.relocator.is_on = False
        if shell.shown_error:
            answer["error"] = tests.describe(shell.shown_error)
        if shell.was_refused_a_command:
            answer["lacks_a_program"] = True

    def relay_descriptors(self) -> None:
        for stream in self.streams:
            stream.relay_descriptor()

    def _publish_execute_input(self, *args: Any) -> None:
        """The grader knows what it sent."""

    def _publish_status(self, status: str, *args: Any, **options: Any) -> None:
        if status != "busy":  # nobody waits for it
            super()._publish_status(status, *args, **options)

    def make_room_for_text(self) -> None:
        for stream in self.streams:
            stream.room = self.text_per_cell

    def raw_input(self, prompt: str = "") -> NoReturn:
        raise NoKeyboardError(
            "input() cannot be used here: nobody can type while a notebook is graded"
        )

    def getpass(self, *arguments: Any, **options: Any) -> NoReturn:
        self.raw_input()


class App(IPKernelApp):
    def init_heartbeat(self) -> None:
        """The grader watches the process itself."""

    def write_connection_file(self, **kwargs: Any) -> None:
        """The grader wrote it."""


@cache
def build() -> tuple[App, Shell]:
    """All of a kernel that has no thread or socket, so that it can be made before a fork."""
    config = Config()
    config.IPKernelApp.kernel_class = Kernel
    config.IPKernelApp.outstream_class = "nbcloze.kernel.streams.CappedStream"
    config.HistoryManager.enabled = False  # `In` and `Out` stay; the database and its thread go
    config.InteractiveShell.xmode = "Plain"
    config.InteractiveShell.enable_tip = False  # picking one would move the student's `random`
    config.IPCompleter.use_jedi = False
    config.Kernel._execute_sleep = 0.0
    app = App.instance(config=config)
    app.init_pdb()  # before any preloading: doctest builds on the debugger that it finds
    compiler = Kernel.compiler_class.default_value
    return app, Shell.instance(parent=app, compiler_class=compiler)


def serve(spec: KernelSpec) -> None:
    app, shell = build()
    app.connection_file = str(spec.connection_file)
    with warnings.catch_warnings(action="ignore"):  # that it cannot open its TCP relay
        app.initialize([])
    kernel = shell.kernel = app.kernel
    kernel.tests = TestRunner(shell, kernel.relay_descriptors)
    shell.ast_transformers.append(kernel.tests.relocator)
    kernel.text_per_cell = int(spec.limits.output_mb * MEGABYTE / _TEXT_SHARE)
    kernel.streams = shell.streams = [sys.stdout, sys.stderr]
    kernel.streams[1].listener = kernel.tests.watch.on_stderr
    for stream in kernel.streams:
        stream.divert_descriptor(Path(spec.scratch))
    _allow_local_imports()
    seed_everything(spec.seed)
    app.start()


def _allow_local_imports() -> None:
    """Put the working folder where IPython would, had Python not been started with -P."""
    names = [Path(entry).name for entry in sys.path]
    third_party = (at for at, name in enumerate(names) if name.endswith("-packages"))
    sys.path.insert(next(third_party, 0), "")


def _libraries() -> list[str]:
    """The loaded modules, in order, but for those from the working folder."""
    here = str(Path.cwd())
    specs = [getattr(module, "__dict__", {}).get("__spec__") for module in [*sys.modules.values()]]
    return [spec.name for spec in specs if spec and not (spec.origin or here).startswith(here)]
