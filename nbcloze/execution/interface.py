"""What is run, what comes back, and the one interface between them."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import msgspec

from nbcloze.files import digest
from nbcloze.kernel.protocol import Reply, Request, RunCell

Output = dict[str, Any]


@dataclass(frozen=True)
class File:
    """The content of a file that a program is given."""

    content: Path | bytes

    @cached_property
    def digest(self) -> str:
        return digest(self.content)

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @cached_property
    def text(self) -> str:
        return self.read().decode(errors="replace")

    def open(self) -> BinaryIO:
        return BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()


@dataclass(frozen=True)
class Step:
    """One request to a kernel: a cell, or a piece of a test."""

    code: str = ""
    request: Request = field(default_factory=RunCell)  # other kernels than ours ignore it
    keep_output: bool = True
    # The master's cells are few, so one that times out need not use up the notebook's time.
    may_hang: bool = False
    patience: float = math.inf  # seconds, if less than the configured limit
    # The same code without its author's comments and spacing. It may run in its place, unless read.
    canonical: str | None = None
    may_fork_before: bool = True  # not if the code could tell, as by the clock or its process id

    def asking(self, **fields: Any) -> "Step":
        """With these fields of its request changed."""
        return replace(self, request=msgspec.structs.replace(self.request, **fields))

    @cached_property
    def unforked(self) -> "Step":
        return replace(self, may_fork_before=False)

    @cached_property
    def key(self) -> Hashable:
        """Equal for steps that do the same."""
        text = self.canonical or self.code
        is_canonical = self.canonical is not None
        return text, is_canonical, self.request, self.keep_output, self.may_hang, self.patience


@dataclass(frozen=True)
class Program:
    """Steps to run as if in one fresh kernel, beside some files."""

    steps: Sequence[Step]
    files: Mapping[str, File]
    kernel: str = "python3"
    seed: int = 0
    patience: float = math.inf  # for every step
    may_be_shared: bool = False  # steps that it has in common with others may run once for all
    circle: str = ""  # it shares a kernel only with programs of the same
    likely_forks: Sequence[int] = ()  # after how many steps a program to come may leave it

    @cached_property
    def key(self) -> Hashable:
        """Equal for programs that start alike, before their first step."""
        files = frozenset((name, file.digest) for name, file in self.files.items())
        return files, self.kernel, self.seed, self.patience, self.circle


class Ending(StrEnum):
    """How a step ended."""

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
    """What came back from one step."""

    ending: Ending
    outputs: Sequence[Output] = ()
    reply: Reply = field(default_factory=Reply)  # untrusted
    cause: str = ""  # of a timeout or crash
    stop: Stop | None = None
    size: int = 0  # of the outputs, in bytes
    seconds: float = field(default=0, compare=False)  # that it really had

    @property
    def may_be_disturbed(self) -> bool:
        """Whether something outside the program could have made it end so."""
        error = self.reply.error
        was_interrupted = error is not None and error.type == "KeyboardInterrupt"  # and not by us
        return self.stop in (Stop.DIED, Stop.MACHINE) or was_interrupted or self.reply.starved


Results = Sequence[StepResult]  # one for each step of a program


class Executor(Protocol):
    """Runs programs, each as if alone in a fresh kernel. Several threads may call it at once."""

    @property
    def jobs(self) -> int:
        """How many programs it can run side by side."""

    def is_native(self, kernel: str) -> bool:
        """Whether this kernel name gets our own Python kernel, which takes requests."""

    def preload(self, modules: Sequence[str]) -> None:
        """Have these libraries loaded before the kernels to come start."""

    def subtrees(self, programs: Sequence[Program]) -> list[list[int]]:
        """Announce programs that are to be run. Returns their indexes, in small groups.

        They share the most when threads take the groups in turn, and each runs its own in order.
        """

    def run(self, program: Program) -> Results:
        """Only a fault of the machine raises."""

    def close(self) -> None:
        """Stop everything that is running."""
