"""What is run, what comes back, and the one interface between them."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from nbcloze.files import digest

Output = dict[str, Any]


@dataclass(frozen=True)
class File:
    content: Path | bytes

    @cached_property
    def digest(self) -> str:
        return digest(self.content)

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()


@dataclass(frozen=True)
class Step:
    code: str = ""
    order: Mapping[str, Any] = field(default_factory=dict)  # see `nbcloze.kernel.server`
    keep_output: bool = True
    # The master's cells are few, so one that times out need not use up the notebook's time.
    may_hang: bool = False
    patience: float = math.inf  # seconds, if less than the configured limit


@dataclass(frozen=True)
class Program:
    steps: Sequence[Step]
    files: Mapping[str, File]
    kernel: str = "python3"
    seed: int = 0
    patience: float = math.inf  # for every step

    @cached_property
    def digest(self) -> str:
        files = {name: file.digest for name, file in self.files.items()}
        parts = [[vars(step) for step in self.steps], files, self.kernel, self.seed, self.patience]
        return digest(json.dumps(parts, sort_keys=True).encode())


class Ending(StrEnum):
    OK = "ok"
    ERROR = "error"
    TIMEOUT = "timeout"
    CRASH = "crash"
    NOT_REACHED = "not reached"  # the notebook's time was used up


class Stop(StrEnum):
    """Why a step timed out or crashed."""

    CELL_TIME = "cell time"
    NOTEBOOK_TIME = "notebook time"
    LIMIT = "limit"  # on memory, processes or disk
    DIED = "died"
    MACHINE = "machine"  # it was killed from outside, or hardly got to run


@dataclass(frozen=True)
class StepResult:
    ending: Ending
    outputs: Sequence[Output] = ()
    answer: Mapping[str, Any] = field(default_factory=dict)  # untrusted
    cause: str = ""  # of a timeout or crash
    stop: Stop | None = None
    size: int = 0  # of the outputs, in bytes
    seconds: float = field(default=0, compare=False)  # that it really had

    @property
    def may_be_disturbed(self) -> bool:
        """Whether something outside the program could have made it end so."""
        return self.stop in (Stop.DIED, Stop.MACHINE) or bool(self.answer.get("disturbed"))


class Executor(Protocol):
    """Runs programs in fresh kernels. Several threads may call it at once."""

    @property
    def jobs(self) -> int:
        """How many programs it can run side by side."""

    def is_native(self, kernel: str) -> bool:
        """Whether this kernel name gets our own Python kernel, which takes orders."""

    def preload(self, modules: Sequence[str]) -> None:
        """Have these libraries loaded before the kernels to come start."""

    def run(self, program: Program) -> Sequence[StepResult]:
        """One result for each step. Only a fault of the machine raises."""

    def close(self) -> None:
        """Stop everything that is running."""
