"""The kernel: ipykernel's own shell, in one thread, taking the requests of `kernel.protocol`."""

# ipykernel's methods have no annotations, and mypy takes inherited ones for ours.
# mypy: allow-untyped-calls

import builtins
import getpass
import os
import signal
import socket
import sys
from asyncio import CancelledError
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from ipykernel.ipkernel import IPythonKernel
from ipykernel.kernelapp import IPKernelApp
from traitlets import Type
from traitlets.config import Config

from nbcloze.kernel.canonical_cells import Compiler
from nbcloze.kernel.channel import Channel, ChannelSession
from nbcloze.kernel.event_loop import EventLoop
from nbcloze.kernel.failures import NoKeyboardError
from nbcloze.kernel.protocol import (
    REPLY,
    Finish,
    Message,
    Park,
    Prepare,
    Reply,
    RunCell,
    RunTest,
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
    """What notebooks find as `get_ipython().kernel`. It has none of ipykernel's sockets."""

    shell_class = Type(Shell)
    compiler_class = Type(Compiler)
    shell: Any

    def start_on(self, channel: Channel, spec: KernelSpec) -> None:
        self._channel, self._scratch = channel, Path(spec.scratch)
        self.session.channel = channel  # type: ignore[union-attr]
        self._loop = EventLoop()
        self._text_per_cell = int(spec.limits.output_mb * MEGABYTE / _TEXT_SHARE)
        self.streams = [CappedStream(channel, name) for name in ("stdout", "stderr")]
        sys.stdout, sys.stderr = self.shell.streams = self.streams
        for stream in self.streams:
            stream.divert_descriptor(self._scratch)
        builtins.input = getpass.getpass = self.raw_input
        self.tests = TestRunner(self.shell, self.relay_descriptors)
        self.shell.ast_transformers.append(self.tests.relocator)
        self.streams[1].listener = self.tests.watch.on_stderr

    def serve(self) -> NoReturn:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        self._send(Reply(finished=True))
        while True:
            message = self._channel.receive()
            if isinstance(message.request, Park):
                self._park()
            else:
                self._answer(message)

    def raw_input(self, *arguments: Any, **options: Any) -> NoReturn:
        raise NoKeyboardError(
            "input() cannot be used here: nobody can type while a notebook is graded"
        )

    def relay_descriptors(self) -> None:
        for stream in self.streams:
            stream.relay_descriptor()

    def make_room_for_text(self) -> None:
        for stream in self.streams:
            stream.room = self._text_per_cell

    def _send(self, reply: Reply, *, ok: bool = True) -> None:
        self._channel.send(REPLY, encode_reply(reply, ok=ok))

    def _answer(self, message: Message) -> None:
        shell = self.shell
        shell.figures = 0
        shell.draw(not isinstance(message.request, RunCell) or message.request.draw)
        self.make_room_for_text()
        self.tests.offer()
        header = {"msg_id": str(message.number), "msg_type": "execute_request"}
        self.set_parent([], {"header": header, "content": {"code": message.code}, "metadata": {}})

        reply, ok = Reply(), False
        with suppress(KeyboardInterrupt, CancelledError):  # it came outside the cell's own code
            try:
                signal.signal(signal.SIGINT, signal.default_int_handler)
                reply, ok = self._loop.finish(self._run(message))
            finally:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
        self.tests.pins.pin_names(message.request.pins)
        shell.mend_streams()
        self.relay_descriptors()
        reply.text_read = shell.compile.first_read
        self._send(reply, ok=ok)

    async def _run(self, message: Message) -> tuple[Reply, bool]:
        reply, ok = Reply(), True
        match request := message.request:
            case Prepare():
                self.tests.pins.pin_imports(request.imports)
                self.tests.authors.add_given_files(request.given_files)
            case RunCell() if message.code:
                with self._running_cell(message.code, request, reply):
                    ok = await self.shell.run_as_kernel(message.code)
            case RunTest():
                reply = await self._run_test(request)
            case Finish():
                reply.modules = _libraries() if request.list_modules else []
                reply.liars = self.tests.suspects.liars()
        if not self._channel.is_mine:
            os._exit(0)  # a child that the cell forked must not go on as a second kernel
        return reply, ok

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
        shell.compile.canonical_step = request.canonical_step
        tests.relocator.is_on = request.relocate
        tests.authors.add_cell(code, by_master=request.by_master)
        try:
            with tests.pins.following_star_imports() if request.by_master else nullcontext():
                yield
        finally:
            tests.relocator.is_on, shell.compile.canonical_step = False, None
        if shell.shown_error is not None:
            reply.error = tests.describe(shell.shown_error)
            if request.canonical_step is not None:  # even a bare line number is of that text
                shell.compile.note_read(request.canonical_step)
        reply.lacks_a_program = shell.was_refused_a_command

    def _park(self) -> None:
        from nbcloze.kernel import parking  # it needs Linux

        files = [stream.file for stream in self.streams]
        own = {self._channel.socket.fileno(), *self._loop.descriptors}
        own |= {file.fileno() for file in files}
        own |= {stream.fileno() for stream in self.streams if stream.is_diverted}
        footing = parking.footing_if_forkable(str(self._scratch), own)
        if not (footing and self._loop.is_idle):
            self._send(Reply())
            return
        parking.park(self._channel)
        self._channel.receive()  # `Resume`: the grader has put the scratch folder back
        footing.regain()
        self._loop.renew_sockets()
        for stream in self.streams:
            stream.reopen(self._scratch)
        self._send(Reply(finished=True))


@cache
def build() -> Kernel:
    """All of a kernel that belongs to no one process, so that it can be made before a fork."""
    config = Config()
    config.HistoryManager.enabled = False  # `In` and `Out` stay; the database and its thread go
    config.InteractiveShell.xmode = "Plain"
    config.InteractiveShell.enable_tip = False  # picking one would move the student's `random`
    config.IPCompleter.use_jedi = False
    app = IPKernelApp.instance(config=config)
    app.init_pdb()  # before any preloading: doctest builds on the debugger that it finds
    app.kernel = Kernel.instance(parent=app, session=ChannelSession())
    app.init_shell()
    app.init_extensions()
    kernel: Kernel = app.kernel
    return kernel


def serve(spec: KernelSpec, connected: socket.socket) -> NoReturn:
    kernel = build()
    kernel.start_on(Channel(connected), spec)
    _allow_local_imports()
    seed_everything(spec.seed)
    kernel.serve()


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
