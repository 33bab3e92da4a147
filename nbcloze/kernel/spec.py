"""What a kernel is told before it starts. None of it is secret."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

MEGABYTE = 1024 * 1024
HELPER = "__nbcloze__"  # the name under which compiled tests find the kernel's `TestRunner`
TEST_FILE, HELPER_FILE = "<test>", "<helper>"  # in tracebacks of compiled tests and given helpers


@dataclass(frozen=True)
class Limits:
    cell_seconds: float | None = 30
    notebook_seconds: float = 600
    memory_mb: int = 4096
    processes: int = 64
    file_mb: int = 512
    disk_mb: int = 2048
    output_mb: float = 2  # of one cell; its printed text gets a twentieth of this
    notebook_output_mb: float = 20


@dataclass(frozen=True)
class Policy:
    """What the sandbox allows beyond the Python installation and system files."""

    readable: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()  # unreadable even when inside an allowed folder
    network: bool = False


@dataclass(frozen=True)
class KernelSpec:
    scratch: str
    limits: Limits
    policy: Policy | None  # None runs unconfined
    seed: int
    command: tuple[str, ...] = ()  # of another kernel than ours
    environment: Mapping[str, str] = field(default_factory=dict)  # that the command needs

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        policy = data["policy"] and Policy(**data["policy"])
        nested: dict[str, Any] = {"limits": Limits(**data["limits"]), "policy": policy}
        return cls(**data | nested)

    @property
    def work(self) -> Path:
        return Path(self.scratch, "work")

    @property
    def home(self) -> Path:
        return Path(self.scratch, "home")

    @property
    def temp(self) -> Path:
        return Path(self.scratch, "tmp")

    @property
    def connection_file(self) -> Path:
        return Path(self.scratch, "connection.json")

    @property
    def log(self) -> Path:
        return Path(self.scratch, "kernel.log")
