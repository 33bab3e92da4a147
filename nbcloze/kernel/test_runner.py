"""Running a piece of a test cell, and reporting what happened as plain data.

The grader compiles the piece (see `nbcloze.grading.compiling`), so its source never enters the
kernel's history or line cache. The compiled code finds a `TestRunner` under the name `HELPER`.
"""

import inspect
import linecache
import marshal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from nbcloze import limits
from nbcloze.kernel.authors import Authors
from nbcloze.kernel.credit import credit
from nbcloze.kernel.expect import expectation
from nbcloze.kernel.failures import describe
from nbcloze.kernel.liars import Suspects
from nbcloze.kernel.pins import Pins
from nbcloze.kernel.protocol import Failure, Reply, RunTest, SentValue
from nbcloze.kernel.relocation import Relocator
from nbcloze.kernel.spec import HELPER, TEST_FILE
from nbcloze.kernel.values import NotPlainError, to_plain
from nbcloze.kernel.watching import Watch

_ABSENT = object()
_NOT_FROM_SLOWNESS = (LookupError, NameError, TypeError, AttributeError)


class TestRunner:
    """Runs compiled tests in the notebook's namespace."""

    def __init__(self, shell: Any, flush: Callable[[], None]) -> None:
        self._shell, self._flush = shell, flush
        self.authors = Authors(shell)
        self.pins = Pins(shell.user_ns)
        self.suspects = Suspects()
        self.watch = Watch(self.authors)
        self.relocator = Relocator()
        self.relocated, self.uploaded = self.relocator.relocated, self.relocator.uploaded
        self.pin = self.pins.pin_hardened
        self._private: dict[str, tuple[Any, Any]] = {}  # name: (hidden tests' value, notebook's)
        self._request, self._reply = RunTest(b""), Reply()

    async def run(self, request: RunTest) -> Reply:
        is_later_piece = request.cell is not None and request.history is None
        if is_later_piece and self._reply.error:
            return Reply()  # a cell stops at its first error
        reply = Reply()
        self._request, self._reply = request, reply
        suspects = len(self.suspects)
        if source := request.source:
            linecache.cache[TEST_FILE] = len(source), None, source.splitlines(True), TEST_FILE
        error = await self._evaluate(request)
        linecache.cache.pop(TEST_FILE, None)
        reply.error = None if error is None else self.describe(error)
        reply.finished = error is None
        reply.has_suspects = len(self.suspects) > suspects
        may_be_slowness = error is not None and not isinstance(error, _NOT_FROM_SLOWNESS)
        reply.starved = reply.starved and request.timed and may_be_slowness
        return reply

    async def _evaluate(self, request: RunTest) -> BaseException | None:
        shell, private = self._shell, request.private
        scope = nullcontext() if private is None else self._keeping_private(private)
        sys.settrace(None)
        sys.setprofile(None)
        code = marshal.loads(request.compiled)
        shell.shown_error = None
        watching = self.watch.during(self._reply, hidden=private is not None)
        try:
            with shell.builtin_trap, scope, watching:
                outcome = eval(code, shell.user_ns)
                if code.co_flags & inspect.CO_COROUTINE:
                    await outcome
                self._flush()
        except BaseException as error:
            return error
        shown: BaseException | None = shell.shown_error  # `%run` and `%%capture` do not raise it
        return shown

    def describe(self, error: BaseException) -> Failure:
        return describe(error, self.authors)

    def offer(self) -> None:
        self._shell.user_ns[HELPER] = self._shell.user_ns_hidden[HELPER] = self

    # The compiled tests call the next five, and `pin`.

    def real(self, path: str, as_written: Callable[[], Any]) -> Any:
        """A function as the master means it. The master's own run shows where it is mocked."""
        if self._request.is_key and self.pins.is_rebound(path, as_written):
            if path not in self._reply.rebound:
                self._reply.rebound.append(path)
            return as_written()
        if path in self._request.rebound:
            return as_written()
        return self.pins.get(path, as_written, hardened=not self._request.timed)

    def compared(self, place: int, value: Any) -> Any:
        self.suspects.note((self._request.cell or 0, place), value)
        return value

    def send(self, site: int, produce: Callable[[], Any]) -> None:
        """`expect` in a student's kernel."""
        check = SentValue(site)
        try:
            value = produce()
            try:
                check.value = to_plain(value)
            except NotPlainError as error:
                check.unsendable = str(error)
        except (Exception, SystemExit) as error:
            check.error = self.describe(error)
        if len(self._reply.checks) < limits.TEST_CHECKS:
            self._reply.checks.append(check)

    def record(self, site: int, value: Any, *args: Any, **options: Any) -> None:
        """`expect` in the master's kernel."""
        if len(self._reply.checks) == limits.TEST_CHECKS:
            raise ValueError(f"a test may call expect {limits.TEST_CHECKS:,} times at most")
        wanted = expectation(value, *args, **options)
        self._reply.checks.append(SentValue(site, to_plain(value), wanted=wanted))

    def last(self, value: Any) -> None:
        """The value that the cell ends in: a number is partial credit."""
        self._reply.last = credit(value)
        self._reply.last_is_plain = type(value) in (int, float)
        if value is not None and self._request.private is None:
            self._shell.displayhook(value)

    @contextmanager
    def _keeping_private(self, assigned: Sequence[str]) -> Iterator[None]:
        """Let hidden tests share their variables with each other, but not with later cells."""
        namespace = self._shell.user_ns
        public = {name: namespace.get(name, _ABSENT) for name in (*self._private, *assigned)}
        # A name that the notebook has rebound since is the notebook's again.
        kept = {name: mine for name, (mine, was) in self._private.items() if public[name] is was}
        _bind(namespace, kept)
        try:
            yield
        finally:
            names = (*kept, *assigned)
            self._private = {name: (namespace.get(name, _ABSENT), public[name]) for name in names}
            _bind(namespace, {name: public[name] for name in names})


def _bind(namespace: dict[str, Any], values: dict[str, Any]) -> None:
    for name, value in values.items():
        namespace[name] = value
        if value is _ABSENT:
            del namespace[name]
