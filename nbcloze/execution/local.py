"""Running programs on this machine: in forks of parked kernels or of the fork server, or cold."""

import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from nbcloze.execution.client import StartError
from nbcloze.execution.interface import Program
from nbcloze.execution.kernelspecs import find_foreign
from nbcloze.execution.lane import Done, Lane, LaneError
from nbcloze.execution.lanes import IdleLanes
from nbcloze.execution.launcher import Launcher
from nbcloze.execution.self_test import NoSandboxError, Proof, prove
from nbcloze.execution.sharing import Execution, SharingExecutor
from nbcloze.execution.stopwatch import cores
from nbcloze.execution.traversal import TextReadError, Traversal
from nbcloze.execution.tree import Route
from nbcloze.kernel.spec import KernelSpec
from nbcloze.limits import Limits
from nbcloze.sandbox.confine import why_unavailable
from nbcloze.sandbox.policy import Policy

_LANES_FOR_A_CORE = 3  # one for each purpose for which a student's notebook is run
_MOST_TRIES = 3


@dataclass(frozen=True)
class ExecutorSettings:
    """The limits and the sandbox under which programs run."""

    limits: Limits = field(default_factory=Limits)
    policy: Policy | None = field(default_factory=Policy)  # None runs unconfined
    environment: Mapping[str, str] = field(default_factory=dict)
    warm: bool = True


class LocalExecutor(SharingExecutor):
    """Runs programs on this machine, at most `jobs` at once."""

    def __init__(self, settings: ExecutorSettings, jobs: int | None = None) -> None:
        if settings.policy and (reason := why_unavailable()):
            raise NoSandboxError(reason)
        super().__init__()
        self._jobs = jobs or cores()
        self._free_cores = threading.Semaphore(self._jobs)
        self._idle = IdleLanes(_LANES_FOR_A_CORE * self._jobs)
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
            self._idle.clear()  # or each of their branches would load these for itself
            self._launcher.ask(preload=list(modules))

    def close(self) -> None:
        self._launcher.close()
        self._idle.close()
        super().close()

    def execute(self, program: Program, route: Route) -> Execution:
        """What the machine may have disturbed is run again, until it ends the same way twice."""
        earlier = None
        for _ in range(_MOST_TRIES):
            with self._free_cores:
                traversal = self._traverse(program, route)
            results = traversal.results
            disturbed = [at for at, result in enumerate(results) if result.may_be_disturbed]
            if not disturbed or disturbed == earlier:
                break
            earlier = disturbed
        own = [d for d in traversal.history if d.step.canonical is not None and not d.is_canonical]
        return Execution(results, is_canonical=not own)

    def _traverse(self, program: Program, route: Route) -> Traversal:
        shares = self._can_park and program.may_be_shared
        own_from = len(program.steps)
        while True:
            traversal = Traversal(program, route, self._settings.limits, may_park=shares)
            try:
                while not traversal.is_finished:
                    with self._lane(program, own_from if shares else None) as (lane, behind):
                        traversal.go_on(lane, behind)
            except TextReadError as read:
                own_from = min(own_from, read.step)
                route = replace(route, shared_steps=min(route.shared_steps, own_from))
            except LaneError:
                assert shares, "a lane with no parked kernel cannot fail so"
                shares = False  # alone and from the start, it meets nobody's trouble but its own
            else:
                return traversal

    @contextmanager
    def _lane(
        self, program: Program, own_from: int | None
    ) -> Iterator[tuple[Lane, Sequence[Done]]]:
        """A running kernel, and the steps that it has behind it. With no `own_from` it is fresh."""
        taken = None if own_from is None else self._idle.take(program, own_from)
        lane = taken[0] if taken else self._new_lane(program)
        with ExitStack() as unless_kept:
            unless_kept.callback(lane.close)
            if taken:
                lane.resume(taken[1])
            try:
                yield lane, lane.histories[-1] if taken else []
            finally:
                if lane.histories and not isinstance(sys.exception(), LaneError):
                    lane.end_branch()
                    if lane.is_harmed:
                        raise LaneError
                    unless_kept.pop_all()
                    self._idle.put(lane)

    def _new_lane(self, program: Program) -> Lane:
        way = self.proof.way if self.proof else None
        spec = KernelSpec("", self._settings.limits, self._policy, program.seed, way=way)
        if foreign := find_foreign(program.kernel, self._launcher.environment):
            spec = foreign.applied_to(spec)
        start = partial(
            Lane, self._launcher, spec, program, warm=self._settings.warm and not foreign
        )
        try:
            return start()
        except StartError:  # it may have been killed from outside
            return start()

    @property
    def _can_park(self) -> bool:
        """Without the supervisor, a fork would not be allowed all that a fresh kernel is."""
        is_whole = not (self.proof and self.proof.lacks)
        return sys.platform == "linux" and self._settings.warm and is_whole


def _absolute(paths: Sequence[str]) -> tuple[str, ...]:
    """As the grader means them: a kernel has another working folder and another home."""
    return tuple(str(Path(path).expanduser().absolute()) for path in paths)
