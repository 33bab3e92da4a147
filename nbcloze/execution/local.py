"""Running programs on this machine: in forks of a warm template, or in cold kernels."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

from jupyter_client.kernelspec import NoSuchKernel, get_kernel_spec

from nbcloze.errors import EngineError
from nbcloze.execution.client import Client
from nbcloze.execution.interface import Ending, Program, StepResult
from nbcloze.execution.launcher import Launcher
from nbcloze.execution.outputs import Collector
from nbcloze.execution.watchdog import Watchdog
from nbcloze.files import copy_into, remove_tree
from nbcloze.kernel.sandbox.confine import obstacle
from nbcloze.kernel.spec import MEGABYTE, KernelSpec, Limits, Policy


@dataclass(frozen=True)
class EngineSettings:
    limits: Limits = field(default_factory=Limits)
    policy: Policy | None = field(default_factory=Policy)  # None runs unconfined
    environment: Mapping[str, str] = field(default_factory=dict)
    warm: bool = True


class LocalExecutor:
    def __init__(self, settings: EngineSettings, slots: int | None = None) -> None:
        if settings.policy and (reason := obstacle()):
            raise EngineError(
                f"Student code cannot be confined here: {reason}. Grade on a machine that can, or "
                "pass --no-sandbox to let it run with all of your own rights."
            )
        self.slots = slots or cores()
        self._settings = settings
        self._launcher = Launcher(settings.environment)

    def is_native(self, kernel: str) -> bool:
        return not _foreign_command(kernel)

    def preload(self, modules: Sequence[str]) -> None:
        if self._settings.warm:
            self._launcher.ask(preload=list(modules))

    def run(self, program: Program) -> Sequence[StepResult]:
        results: list[StepResult] = []
        deadline = time.monotonic() + self._settings.limits.notebook_seconds
        while len(results) < len(program.steps) and time.monotonic() < deadline:
            with self._kernel(program) as client:
                self._continue(client, program, results, deadline)
        return results + [StepResult(Ending.NOT_REACHED)] * (len(program.steps) - len(results))

    def close(self) -> None:
        self._launcher.close()

    def _continue(
        self, client: Client, program: Program, results: list[StepResult], deadline: float
    ) -> None:
        """Add to `results` until the kernel crashes, first replaying the steps that they cover."""
        limits = self._settings.limits
        room = int(limits.notebook_output_mb * MEGABYTE) - sum(result.size for result in results)
        for index, step in enumerate(program.steps):
            replay = index < len(results)
            if replay and results[index].ending in (Ending.CRASH, Ending.TIMEOUT):
                continue
            if (left := deadline - time.monotonic()) <= 0:
                return
            shown = step.keep_output and not replay
            outputs = Collector(min(room, int(limits.output_mb * MEGABYTE)) if shown else 0)
            seconds = min(left, limits.cell_seconds or left, program.patience)
            result = client.execute(step, seconds, outputs)
            room -= outputs.used
            if not replay:
                results.append(replace(result, size=outputs.used) if shown else _mute(result))
            elif result.ending is Ending.CRASH:
                results[index] = result  # or every replay would end here
            if result.ending is Ending.CRASH:
                return

    @contextmanager
    def _kernel(self, program: Program) -> Iterator[Client]:
        settings, launcher = self._settings, self._launcher
        command = _foreign_command(program.kernel)
        policy = settings.policy
        if policy and command:
            policy = replace(policy, readable=(*policy.readable, *_installation(command)))
        with ExitStack() as stack:
            scratch = Path(tempfile.mkdtemp(dir=launcher.folder))
            stack.callback(remove_tree, scratch)
            spec = KernelSpec(str(scratch), settings.limits, policy, program.seed, command)
            for folder in (spec.work, spec.home, spec.temp):
                folder.mkdir()
            copy_into(spec.work, {name: file.content for name, file in program.files.items()})
            given = sum((spec.work / name).stat().st_size for name in program.files)
            client = Client(spec)
            stack.callback(client.close)
            pid = launcher.ask(start=asdict(spec), warm=settings.warm and not command)
            stack.callback(launcher.ask, stop=pid)
            client.wait_for(pid, Watchdog(pid, scratch, settings.limits, given_bytes=given))
            yield client


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _mute(result: StepResult) -> StepResult:
    return replace(result, outputs=())


@cache
def _foreign_command(kernel: str) -> tuple[str, ...]:
    """How to start the installed kernel of this name, unless it is this very Python."""
    if kernel == "python3":
        return ()
    try:
        spec = get_kernel_spec(kernel)
    except NoSuchKernel:
        raise EngineError(
            f"The master needs the kernel {kernel!r}, which is not installed."
        ) from None
    program = shutil.which(spec.argv[0]) or spec.argv[0]
    is_ipykernel = any(word.startswith("ipykernel") for word in spec.argv)
    here = (
        spec.argv[0] in ("python", "python3") or Path(program).parent == Path(sys.executable).parent
    )
    if is_ipykernel and here:
        return ()
    return (program, *(word.replace("{resource_dir}", spec.resource_dir) for word in spec.argv[1:]))


def _installation(command: tuple[str, ...]) -> list[str]:
    """The prefixes, such as /opt/R, of a program in a `bin` folder and of what it links to."""
    programs = {Path(command[0]), Path(command[0]).resolve()}
    prefixes = [program.parent.parent for program in programs if program.parent.name == "bin"]
    return [str(prefix) for prefix in prefixes if prefix != Path(prefix.anchor)]
