"""The kernel: a real ipykernel that also takes the requests of `nbcloze.kernel.protocol`."""

# ipykernel's methods have no annotations, and mypy takes inherited ones for ours.
# mypy: allow-untyped-calls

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
from nbcloze.kernel.protocol import (
    Finish,
    Prepare,
    Reply,
    RunCell,
    RunTest,
    decode_request,
    encode_reply,
)
from nbcloze.kernel.seeds import seed_everything
from nbcloze.kernel.shell import Shell
from nbcloze.kernel.spec import KernelSpec
from nbcloze.kernel.streams import CappedStream
from nbcloze.kernel.test_runner import TestRunner
from nbcloze.limits import MEGABYTE

_TEXT_SHARE = 20


class Kernel(IPythonKernel):
    """Answers the grader's requests."""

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
        request = decode_request(cell_meta["nbcloze"])
        self.shell.figures = 0
        self.shell.draw(request.draw)
        self.make_room_for_text()
        self.tests.offer()

        pid = os.getpid()
        content: dict[str, Any] = {"status": "ok"}
        reply = Reply()
        match request:
            case Prepare():
                self.tests.pins.pin_imports(request.imports)
                self.tests.authors.add_given_files(request.given_files)
            case RunCell() if code:
                with self._running_cell(code, request, reply):
                    content = await super().do_execute(code, silent, **options)
            case RunTest():
                reply = await self._run_test(request)
            case Finish():
                reply.modules = _libraries() if request.list_modules else []
                reply.liars = self.tests.suspects.liars()
        if os.getpid() != pid:
            os._exit(0)  # a child that the cell forked must not go on as a second kernel
        self.tests.pins.pin_names(request.pins)

        self.shell.mend_streams()
        self.relay_descriptors()
        return content | {"nbcloze": encode_reply(reply)}

    async def _run_test(self, request: RunTest) -> Reply:
        if request.history is not None:
            self.shell.remember(request.history)
        reply = await self.tests.run(request)
        if request.private is not None:
            self.shell.draw(False)
        if not request.keep_figures:
            self.shell.events.trigger("post_execute")  # or they would show in the next cell
        return reply

    @contextmanager
    def _running_cell(self, code: str, request: RunCell, reply: Reply) -> Iterator[None]:
        shell, tests = self.shell, self.tests
        shell.shown_error, shell.was_refused_a_command = None, False
        tests.relocator.is_on = request.relocate
        tests.authors.add_cell(code, by_master=request.by_master)
        with tests.pins.following_star_imports() if request.by_master else nullcontext():
            yield
        tests.relocator.is_on = False
        if shell.shown_error is not None:
            reply.error = tests.describe(shell.shown_error)
        reply.lacks_a_program = shell.was_refused_a_command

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
    """ipykernel's application, without what a grader has no use for."""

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
