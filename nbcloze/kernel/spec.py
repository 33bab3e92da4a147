"""What a kernel is told before it starts. None of it is secret."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from nbcloze.limits import Limits
from nbcloze.sandbox.policy import Policy
from nbcloze.sandbox.probe import Targets
from nbcloze.sandbox.ways import Method, Way

HELPER = "__nbcloze__"  # the name under which compiled tests find the kernel's `TestRunner`
TEST_FILE, HELPER_FILE = "<test>", "<helper>"  # in tracebacks of compiled tests and given helpers


@dataclass(frozen=True)
class KernelSpec:
    """One kernel's folder, limits, sandbox and seed."""

    scratch: str
    limits: Limits
    policy: Policy | None  # None runs unconfined
    seed: int
    address: str = ""  # where the grader waits for our own kernel: a path, or on Windows a port
    command: tuple[str, ...] = ()  # of another kernel than ours
    environment: Mapping[str, str] = field(default_factory=dict)  # that the command needs
    way: Way | None = None  # in which the policy is enforced
    targets: Targets | None = None  # with these it runs the self-test, and no kernel

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {"limits": Limits(**data["limits"])}
        if policy := data["policy"]:
            readable, hidden = tuple(policy["readable"]), tuple(policy["hidden"])
            nested["policy"] = Policy(readable, hidden, policy["network"])
        if way := data["way"]:
            nested["way"] = Way(Method(way["method"]), way["abi"])
        if targets := data["targets"]:
            nested["targets"] = Targets(**targets)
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
