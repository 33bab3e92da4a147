"""Running programs on the workers of a Dask cluster: see docs/cluster.md.

A worker is admitted once its versions are checked and its fork server is warm, and programs go only
to admitted workers. A program names its files by digest; a worker that lacks some says so, and is
sent them. They are not Dask data, whose spare copies Dask drops between one task and the next.

All state belongs to the Dask client's event loop. Callers' threads only wait, so that `close` or a
refusal releases them at once, whatever the network is doing.
"""

import asyncio
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from concurrent import futures
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

from nbcloze.errors import ExecutionError

try:
    from distributed import Client
except ImportError as error:
    raise ExecutionError(
        '--cluster needs Dask. In a clone of nbcloze, run: pip install ".[cluster]"'
    ) from error

from nbcloze.execution import cluster_worker as remote
from nbcloze.execution.cluster_versions import Versions, unlike, unlike_here, worker_versions
from nbcloze.execution.interface import File, Program
from nbcloze.execution.local import ExecutorSettings
from nbcloze.execution.sharing import Execution, SharingExecutor
from nbcloze.execution.tree import Route

T = TypeVar("T")
_Outcome = Execution | remote.Setback

_POLL_SECONDS = 0.25
_CONNECT_SECONDS = 10
_CLOSE_SECONDS = 3
_ANSWER_SECONDS = 60  # for the scheduler, which may be relaying a data set
_WORKER_SECONDS = 60  # for a cluster with no worker to get one
_ATTEMPTS = 3  # at a program, by a worker that lives but whose executor fails
_ADVICE = "Install the same versions on both, or stop that worker, and grade again."


class ClusterExecutor(SharingExecutor):
    """Runs programs on a Dask scheduler's workers."""

    def __init__(self, address: str, settings: ExecutorSettings) -> None:
        if not settings.policy or settings.policy.network:
            raise ExecutionError(
                "--cluster cannot be used with --no-sandbox, or with a sandbox that allows the "
                "network: Dask runs the code of anyone who connects to it, so a student could "
                "take over the cluster."
            )
        super().__init__()
        self._address, self._settings = address, settings
        self._modules: list[str] = []
        self._threads: dict[str, int] = {}  # of each worker that the scheduler has
        self._admitting: dict[str, asyncio.Task[None]] = {}
        self._warming: set[str] = set()
        self._admitted: set[str] = set()
        self._busy: Counter[str] = Counter()  # programs that each worker has been sent
        self._workers: dict[threading.Thread, str] = {}  # that each caller used last
        # Workers that have left stay in here: one of them may have made a key.
        self._installations: list[tuple[str, Versions]] = []
        self._sending: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._stopped: futures.Future[str] = futures.Future()  # its result says why
        try:
            client: Any = Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False, name="nbcloze"
            )
        except Exception as error:
            raise ExecutionError(f"No Dask scheduler answers at {address}: {error}") from error
        self._client, self._loop = client, client.loop.asyncio_loop
        self._tasks: set[asyncio.Task[Any]] = set()
        self._closing = threading.Lock()
        try:
            self._wait_for(self._start())
        except BaseException:
            self.close()
            raise

    @property
    def jobs(self) -> int:
        return max(1, sum(self._threads.values()))

    def is_native(self, kernel: str) -> bool:
        return self._wait_for(self._is_native(kernel))

    def preload(self, modules: Sequence[str]) -> None:
        self._wait_for(self._preload(modules))

    def execute(self, program: Program, route: Route) -> Execution:
        digests = {name: file.digest for name, file in program.files.items()}
        task = partial(remote.run, self._client.id, replace(program, files={}), route, digests)
        files = {file.digest: file for file in program.files.values()}
        return self._wait_for(self._run(task, files, threading.current_thread()))

    def close(self) -> None:
        self._stop("Grading was stopped.")
        if not self._closing.acquire(blocking=False):
            return
        # Workers that cannot be told will notice that we have left.
        with suppress(Exception):
            self._client.sync(self._finish, callback_timeout=_CLOSE_SECONDS)
        with suppress(OSError):
            self._client.close(timeout=_CLOSE_SECONDS)
        super().close()

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        async def tracked() -> T:
            return await self._spawn(work)

        if self._stopped.done():
            work.close()
            raise ExecutionError(self._stopped.result())
        call = asyncio.run_coroutine_threadsafe(tracked(), self._loop)
        either: list[futures.Future[Any]] = [call, self._stopped]
        futures.wait(either, return_when=futures.FIRST_COMPLETED)
        if self._stopped.done():
            raise ExecutionError(self._stopped.result())
        try:
            return call.result()
        except ExecutionError:
            raise
        except Exception as error:
            raise ExecutionError(f"The cluster at {self._address} failed: {error}") from error

    def _stop(self, reason: str) -> None:
        with suppress(futures.InvalidStateError):  # the first reason stands
            self._stopped.set_result(reason)

    def _spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _start(self) -> None:
        self._spawn(self._watch())
        await self._available()
        await asyncio.wait(self._admitting.values())

    async def _finish(self) -> None:
        for task in self._tasks:
            task.cancel()
        workers = list(self._threads)
        if workers and self._client.status == "running":
            await self._client.run(
                remote.call, remote.stop, self._client.id, workers=workers, on_error="ignore"
            )

    async def _watch(self) -> None:
        """Admit workers as they come, and give up on a cluster that has none."""
        staffed = time.monotonic()
        while not self._stopped.done():
            try:
                self._threads = await asyncio.wait_for(self._client.nthreads(), _ANSWER_SECONDS)
            except Exception:
                self._stop(f"The Dask scheduler at {self._address} no longer answers.")
            self._admitted &= self._threads.keys()
            for worker in self._threads.keys() - self._admitted:
                if worker not in self._admitting or self._admitting[worker].done():
                    self._admitting[worker] = self._spawn(self._admit(worker))
            if self._admitted or self._warming:
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _WORKER_SECONDS:
                self._stop(
                    f"The cluster at {self._address} has had no worker that answers for "
                    f"{_WORKER_SECONDS} seconds. Start one with: dask worker {self._address}"
                )
            await asyncio.sleep(_POLL_SECONDS)

    async def _admit(self, worker: str) -> None:
        try:
            versions = await self._ask(worker, worker_versions)
            if differences := ", ".join(unlike_here(versions)):
                raise ExecutionError(f"unlike this machine it has {differences}. {_ADVICE}")
            if all(versions != known for _, known in self._installations):
                self._installations.append((worker, versions))
            if not self._compare_installations():
                return
            self._warming.add(worker)
            await self._ask(worker, remote.start, self._client.id, self._settings)
            loaded = None
            while loaded != self._modules:  # more may be asked for meanwhile
                loaded = self._modules
                await self._ask(worker, remote.preload, self._client.id, loaded)
            self._admitted.add(worker)
        except OSError:
            pass  # it has left, or will be tried again
        except Exception as error:
            self._stop(f"Worker {worker} is refused: {error}")
        finally:
            self._warming.discard(worker)

    def _compare_installations(self) -> bool:
        """Any worker may make a key, so all must agree on the libraries that masters load."""
        for worker, versions in self._installations[1:]:
            first, expected = self._installations[0]
            if differences := ", ".join(unlike(versions, expected, self._modules)):
                self._stop(
                    f"Worker {worker} is refused: unlike {first} it has {differences}. {_ADVICE}"
                )
        return not self._stopped.done()

    async def _is_native(self, kernel: str) -> bool:
        while True:
            worker = (await self._available())[0]
            try:
                return bool(await self._ask(worker, remote.is_native, self._client.id, kernel))
            except OSError:
                self._admitted.discard(worker)
            except ExecutionError as error:
                raise ExecutionError(f"On worker {worker}: {error}") from error

    async def _preload(self, modules: Sequence[str]) -> None:
        async def load(worker: str) -> None:
            try:
                await self._ask(worker, remote.preload, self._client.id, modules)
            except (OSError, ExecutionError):
                self._admitted.discard(worker)  # admitting it again cures the fault or reports it

        self._modules = list(dict.fromkeys([*self._modules, *modules]))
        if self._compare_installations():
            await asyncio.gather(*map(load, self._admitted))

    async def _run(
        self, task: Callable[[], Any], files: Mapping[str, File], caller: threading.Thread
    ) -> Execution:
        faults: Counter[str] = Counter()
        while True:
            worker = self._worker_for(caller, await self._available())
            self._busy[worker] += 1
            try:
                outcome = await self._submit(task, worker)
            finally:
                self._busy[worker] -= 1
            if outcome is None:
                continue
            if not isinstance(outcome, remote.Setback):
                return outcome
            if fault := outcome.fault or await self._supply(outcome.worker, files):
                # A batch system that ends a job may reach the fork server before the worker.
                self._admitted.discard(outcome.worker)
                faults[outcome.worker] += 1
                if faults[outcome.worker] == _ATTEMPTS:
                    raise ExecutionError(f"Worker {outcome.worker} cannot run a notebook: {fault}")

    def _worker_for(self, caller: threading.Thread, workers: list[str]) -> str:
        """A thread runs a subtree, so it keeps to the worker that has its kernels parked."""
        self._workers = {each: w for each, w in self._workers.items() if each.is_alive()}
        own = self._workers.pop(caller, None)
        callers = Counter(self._workers.values())

        def load(worker: str) -> tuple[int, bool, float]:
            threads = self._threads.get(worker, 1)
            return self._busy[worker] // threads, worker != own, callers[worker] / threads

        self._workers[caller] = min(workers, key=load)
        return self._workers[caller]

    async def _submit(self, task: Callable[[], Any], worker: str) -> _Outcome | None:
        """None if the worker has died."""
        future = self._client.submit(task, key=f"nbcloze-{uuid4().hex}", workers=[worker])
        try:
            outcome: _Outcome = await self._while_it_lives(worker, future)
            return outcome
        except ConnectionAbortedError:
            return None
        finally:
            future.release()

    async def _supply(self, worker: str, files: Mapping[str, File]) -> str:
        """Send the files that a worker lacks. Returns what went wrong there, if anything did."""
        async with self._sending[worker]:  # or each of its threads would be sent the data set
            try:
                digests = await self._ask(worker, remote.lacking, self._client.id, list(files))
                contents = await asyncio.to_thread(_read, {key: files[key] for key in digests})
                await self._ask(worker, remote.store, self._client.id, contents)
            except (OSError, ExecutionError) as error:
                return str(error) or type(error).__name__
        return ""

    async def _available(self) -> list[str]:
        while not self._admitted:
            await asyncio.sleep(_POLL_SECONDS / 5)
        return list(self._admitted)

    async def _ask(self, worker: str, function: Callable[..., T], *arguments: Any) -> T:
        request = self._client.run(remote.call, function, *arguments, workers=[worker])
        answers: dict[str, T] = await self._while_it_lives(worker, request)
        return answers[worker]

    async def _while_it_lives(self, worker: str, request: Awaitable[T]) -> T:
        answer = asyncio.ensure_future(request)
        try:
            while not answer.done():
                if worker not in self._threads:
                    raise ConnectionAbortedError("it has left the cluster.")
                await asyncio.wait([answer], timeout=_POLL_SECONDS)
            return answer.result()
        finally:
            answer.cancel()


def _read(files: Mapping[str, File]) -> dict[str, bytes]:
    return {
        digest: file.content if isinstance(file.content, bytes) else file.content.read_bytes()
        for digest, file in files.items()
    }
