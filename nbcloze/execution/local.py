"""Running programs on this machine: in forks of a warm fork server, or in cold kernels."""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from nbcloze.execution.client import Client, StartError
from nbcloze.execution.collector import Collector
from nbcloze.execution.interface import Ending, Program, Results, StepResult, Stop
from nbcloze.execution.kernelspecs import find_foreign
from nbcloze.execution.launcher import Launcher
from nbcloze.execution.self_test import NoSandboxError, Proof, prove
from nbcloze.execution.stopwatch import cores
from nbcloze.execution.threaded import ThreadedExecutor
from nbcloze.execution.watchdog import Watchdog
from nbcloze.files import copy_into
from nbcloze.kernel.spec import KernelSpec
from nbcloze.limits import MEGABYTE, Limits
from nbcloze.sandbox.confine import why_unavailable
from nbcloze.sandbox.policy import Policy

_MOST_TRIES = 3


@dataclass(frozen=True)
class ExecutorSettings:
    """The limits and the sandbox under which programs run."""

    limits: Limits = field(default_factory=Limits)
    policy: Policy | None = field(default_factory=Policy)  # None runs unconfined
    environment: Mapping[str, str] = field(default_factory=dict)
    warm: bool = True


class LocalExecutor(ThreadedExecutor):
    """Runs programs on this machine, at most `jobs` at once."""

    def __init__(self, settings: ExecutorSettings, jobs: int | None = None) -> None:
        if settings.policy and (reason := why_unavailable()):
            raise NoSandboxError(reason)
        super().__init__()
        self._jobs = jobs or cores()
        self._free_cores = threading.Semaphore(self._jobs)
        self._settings = settings
        self._launcher = Launcher(settings.environment)
        self._policy = settings.policy and Policy(
            _absolute(settings.policy.readable),
            # Other kernels' folders, in case a readable folder holds them.
            (*_absolute(settings.policy.hidden), str(self._launcher.folder)),
            settings.policy.network,
        )
        self.proof: Proof | None = None
        try:
            if self._policy:
                self.proof = prove(self._launcher, self._policy, settings.limits)
        except BaseException:
            self._launcher.close()
            raise

    @property
    def jobs(self) -> int:
        return self._jobs

    def is_native(self, kernel: str) -> bool:
        return not find_foreign(kernel, self._launcher.environment)

    def preload(self, modules: Sequence[str]) -> None:
        if self._settings.warm:
            self._launcher.ask(preload=list(modules))

    def close(self) -> None:
        self._launcher.close()
        super().close()

    def _execute(self, program: Program) -> Results:
        """What the machine may have disturbed is run again, until it ends the same way twice."""
        earlier = None
        for _ in range(_MOST_TRIES):
            with self._free_cores:
                try:
                    results = self._run(program)
                except StartError:  # it may have been killed from outside
                    results = self._run(program)
            disturbed = [at for at, result in enumerate(results) if result.may_be_disturbed]
            if not disturbed or disturbed == earlier:
                break
            earlier = disturbed
        return results

    def _run(self, program: Program) -> Sequence[StepResult]:
        results: list[StepResult] = []
        left = self._settings.limits.notebook_seconds
        while len(results) < len(program.steps) and left > 0:
            with self._kernel(program) as client:
                left = self._continue(client, program, results, left)
        return results + [StepResult(Ending.NOT_REACHED)] * (len(program.steps) - len(results))

    def _continue(
        self, client: Client, program: Program, results: list[StepResult], left: float
    ) -> float:
        """Add to `results` until the kernel crashes, first replaying the steps that they cover.

        `left` is the notebook's time. Returns what is left of it.
        """
        limits = self._settings.limits
        cell_seconds = max(limits.cell_seconds or 0, 0) or math.inf  # nbgrader's -1 is no limit
        room = int(limits.notebook_output_mb * MEGABYTE) - sum(result.size for result in results)
        for index, step in enumerate(program.steps):
            replay = index < len(results)
            if replay and results[index].ending in (Ending.CRASH, Ending.TIMEOUT):
                continue
            if left <= 0:
                break
            shown = step.keep_output and not replay
            outputs = Collector(min(room, int(limits.output_mb * MEGABYTE)) if shown else 0)
            seconds = min(left, cell_seconds, program.patience, step.patience)
            result = client.execute(step, seconds, outputs)
            if result.stop is Stop.CELL_TIME and seconds == left:
                cause = f"the notebook ran for more than {limits.notebook_seconds:g} seconds"
                result = replace(result, cause=cause, stop=Stop.NOTEBOOK_TIME)
            if not (step.may_hang and result.stop is Stop.CELL_TIME):
                left -= result.seconds
            room -= outputs.used
            if not replay:
                results.append(replace(result, size=outputs.used) if shown else _mute(result))
            elif result.ending is Ending.CRASH:
                results[index] = _mute(result)  # or every replay would end here
            if result.ending is Ending.CRASH:
                break
        return left

    @contextmanager
    def _kernel(self, program: Program) -> Iterator[Client]:
        limits, launcher = self._settings.limits, self._launcher
        foreign = find_foreign(program.kernel, launcher.environment)
        with launcher.scratch() as scratch:
            way = self.proof.way if self.proof else None
            spec = KernelSpec(str(scratch), limits, self._policy, program.seed, way=way)
            if foreign:
                spec = foreign.applied_to(spec)
            for folder in (spec.work, spec.home, spec.temp):
                folder.mkdir()
            copy_into(spec.work, {name: file.content for name, file in program.files.items()})
            given = sum((spec.work / name).stat().st_size for name in program.files)
            warm = self._settings.warm and not foreign
            with closing(Client(spec)) as client, launcher.kernel(spec, warm=warm) as pid:
                ended = partial(launcher.ask, signal=pid)
                watchdog = Watchdog(pid, scratch, limits, given_bytes=given, ending_signal=ended)
                client.wait_for(pid, watchdog)
                yield client


def _mute(result: StepResult) -> StepResult:
    return replace(result, outputs=())


def _absolute(paths: Sequence[str]) -> tuple[str, ...]:
    """As the grader means them: a kernel has another working folder and another home."""
    return tuple(str(Path(path).expanduser().absolute()) for path in paths)
