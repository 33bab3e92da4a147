"""Installed kernels that are not this very Python."""

import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

from jupyter_client.kernelspec import NoSuchKernel, get_kernel_spec

from nbcloze.errors import ExecutionError
from nbcloze.kernel.spec import KernelSpec


@dataclass(frozen=True)
class ForeignKernel:
    """How to start a kernel that is not our own."""

    command: tuple[str, ...]
    environment: Mapping[str, str]
    folders: tuple[str, ...]  # that it must read in order to start

    def applied_to(self, spec: KernelSpec) -> KernelSpec:
        policy = spec.policy
        if policy:
            policy = replace(policy, readable=(*policy.readable, *self.folders))
        return replace(spec, policy=policy, command=self.command, environment=self.environment)


def find_foreign(name: str, environment: Mapping[str, str]) -> ForeignKernel | None:
    """How to start the kernel of this name in `environment`; None if ours stands in for it."""
    if name in ("python3", "python"):  # Jupyter takes the second for the first
        return None
    try:
        spec = get_kernel_spec(name)
    except NoSuchKernel:
        raise ExecutionError(
            f"The master needs the kernel {name!r}, which is not installed."
        ) from None
    first, *arguments = (word.replace("{resource_dir}", spec.resource_dir) for word in spec.argv)
    ours = Path(sys.executable)
    # As in Jupyter, a bare `python` means the one that is running.
    program = ours if first in ("python", "python3") else Path(shutil.which(first) or first)
    if program.parent == ours.parent and any(word.startswith("ipykernel") for word in arguments):
        return None
    return ForeignKernel(
        (str(program), *arguments),
        {key: Template(value).safe_substitute(environment) for key, value in spec.env.items()},
        (spec.resource_dir, *_installation(program), *_installation(program.resolve())),
    )


def _installation(program: Path) -> list[str]:
    """The prefix, such as /opt/R, of a program in a `bin` folder."""
    if program.parent.name != "bin":
        return [str(program)]
    prefix = program.parent.parent
    if prefix in (Path(prefix.anchor), Path.home(), Path.home() / ".local"):
        return [str(prefix / "bin"), str(prefix / "lib")]  # the rest of these is private
    return [str(prefix)]
