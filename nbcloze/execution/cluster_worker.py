"""A Dask worker's half of the cluster: one local executor for each coordinator that it serves."""

import asyncio
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from distributed import Scheduler, Worker, get_worker

from nbcloze.errors import ExecutionError
from nbcloze.execution.interface import File, Program
from nbcloze.execution.local import ExecutorSettings, LocalExecutor
from nbcloze.execution.self_test import NoSandboxError
from nbcloze.execution.sharing import Execution
from nbcloze.execution.tree import Route
from nbcloze.files import remove_tree, write_whole
from nbcloze.sandbox.confine import why_unavailable

_UNCONFINED = "student code cannot be confined there"
_ROLL_CALL_SECONDS = 5
_RECENT_PROGRAMS = 32  # whose files are kept


@dataclass(frozen=True)
class Setback:
    """Why a worker did not run a program: a fault, or else it lacks some of the files."""

    worker: str
    fault: str = ""


class _StoredFile(File):
    """It is named by its digest, so a data set need not be read again for each program."""

    @cached_property
    def digest(self) -> str:
        assert isinstance(self.content, Path)
        return self.content.name


class _Engine:
    def __init__(self, settings: ExecutorSettings, scratch: Path, threads: int) -> None:
        self.executor = LocalExecutor(settings, threads)
        self.folder = Path(tempfile.mkdtemp(dir=scratch))  # files, named by their digests
        self.closed = threading.Event()
        self._lock = threading.Lock()
        self._running: list[set[str]] = []
        self._recent: deque[set[str]] = deque(maxlen=_RECENT_PROGRAMS)

    def lacking(self, digests: Iterable[str]) -> set[str]:
        return {digest for digest in digests if not (self.folder / digest).exists()}

    def store(self, contents: Mapping[str, bytes]) -> None:
        with self._lock:
            self._recent.append(set(contents))
            for digest, content in contents.items():
                write_whole(self.folder / digest, content)

    def run(self, program: Program, route: Route, digests: Mapping[str, str]) -> Execution | None:
        needed = set(digests.values())
        with self._lock:
            self._recent.append(needed)
            if self.lacking(needed):
                return None
            self._running.append(needed)
        try:
            files = {name: _StoredFile(self.folder / digest) for name, digest in digests.items()}
            return self.executor.execute(replace(program, files=files), route)
        finally:
            with self._lock:
                self._running.remove(needed)
                self._prune()

    def close(self) -> None:
        self.closed.set()
        self.executor.close()
        with self._lock:
            remove_tree(self.folder)

    def _prune(self) -> None:
        """A data set stays, since every program names it. A student's own files soon go."""
        wanted = set().union(*self._running, *self._recent)
        for path in self.folder.glob("*"):
            if path.name not in wanted:
                path.unlink()


_engines: dict[str, _Engine] = {}  # by the id of the coordinator's Dask client
_opening = threading.Lock()
_worker: ContextVar[Worker] = ContextVar("worker")


async def call(function: Callable[..., Any], *arguments: Any, dask_worker: Worker) -> Any:
    """For `Client.run`, which would hold up the worker's event loop.

    Every failure becomes an ExecutionError, so that an OSError only ever means a lost connection.
    """
    _worker.set(dask_worker)  # `get_worker` serves only tasks
    try:
        return await asyncio.to_thread(function, *arguments)
    except Exception as error:
        raise ExecutionError(_describe(error)) from error


def start(coordinator: str, settings: ExecutorSettings) -> None:
    assert settings.policy
    if reason := why_unavailable():
        raise ExecutionError(f"{_UNCONFINED}: {reason}.")
    for folder in settings.policy.readable:
        if not Path(folder).exists():
            raise ExecutionError(f"it has no {folder}, which c.Sandbox.readable names.")
    worker = _worker.get()
    scratch = Path(worker.local_directory)
    # The parent holds the scratch folders of all this machine's workers.
    hidden = (*settings.policy.hidden, str(Path.home()), str(scratch.parent))
    settings = replace(settings, policy=replace(settings.policy, hidden=hidden))
    with _opening:
        if coordinator not in _engines:
            try:
                engine = _engines[coordinator] = _Engine(settings, scratch, worker.state.nthreads)
            except NoSandboxError as error:
                raise ExecutionError(f"{_UNCONFINED}: {error.reason}.") from None
            watch = (worker, coordinator, engine)
            threading.Thread(target=_stop_when_abandoned, args=watch, daemon=True).start()


def stop(coordinator: str) -> None:
    if engine := _engines.pop(coordinator, None):
        engine.close()


def is_native(coordinator: str, kernel: str) -> bool:
    return _engine(coordinator).executor.is_native(kernel)


def preload(coordinator: str, modules: Sequence[str]) -> None:
    try:
        _engine(coordinator).executor.preload(modules)
    except ExecutionError:
        stop(coordinator)  # so that the next `start` makes a new fork server
        raise


def lacking(coordinator: str, digests: Iterable[str]) -> set[str]:
    return _engine(coordinator).lacking(digests)


def store(coordinator: str, contents: Mapping[str, bytes]) -> None:
    _engine(coordinator).store(contents)


def run(
    coordinator: str, program: Program, route: Route, digests: Mapping[str, str]
) -> Execution | Setback:
    """The Dask task. `digests` stands for the program's files."""
    address = get_worker().address
    engine = _engines.get(coordinator)
    try:
        results = _engine(coordinator).run(program, route, digests)
    except Exception as error:
        if _engines.get(coordinator) is engine:  # and not already its successor
            stop(coordinator)
        return Setback(address, _describe(error))
    return Setback(address) if results is None else results


def _engine(coordinator: str) -> _Engine:
    if engine := _engines.get(coordinator):
        return engine
    raise ExecutionError("its fork server has stopped.")


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, ExecutionError) else f"{type(error).__name__}: {error}"


def _stop_when_abandoned(worker: Worker, coordinator: str, engine: _Engine) -> None:
    """A coordinator that is killed cannot say so, but the scheduler sees its connection close."""
    while not engine.closed.wait(_ROLL_CALL_SECONDS):
        with suppress(OSError):  # a worker that has lost its scheduler ends by itself
            if not worker.client.run_on_scheduler(_is_connected, coordinator):
                stop(coordinator)


def _is_connected(client: str, dask_scheduler: Scheduler) -> bool:
    return client in dask_scheduler.clients
