"""Choosing how to confine kernels here, by trying each way until a probe finds no way out."""

import json
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from nbcloze.errors import ExecutionError
from nbcloze.execution.launcher import Launcher
from nbcloze.kernel.spec import KernelSpec
from nbcloze.limits import Limits
from nbcloze.sandbox import ways
from nbcloze.sandbox.policy import Policy
from nbcloze.sandbox.probe import Findings, Targets
from nbcloze.sandbox.ways import Way

_NO_LIBRARY = "Unable to find libseccomp"  # pyseccomp's words
_LINUX_ADVICE = (
    "Any of these would do: Linux 5.13 or later with `landlock` in its `lsm=` boot setting; user "
    "namespaces for ordinary users; or root with the right to mount (in Docker, "
    "`--cap-add SYS_ADMIN`)"
)


class NoSandboxError(ExecutionError):
    """Student code cannot be confined on this machine."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"Student code cannot be confined here: {reason}. Grade on a machine that can confine "
            "it, or pass --no-sandbox to let it run with all of your own rights."
        )
        self.reason = reason


@dataclass(frozen=True)
class Proof:
    """The way that passed the self-test."""

    way: Way
    lacks: list[str]  # what honest code cannot do under it
    rejected: dict[Way, str]  # the better ways, with what was wrong with each


def prove(launcher: Launcher, policy: Policy, limits: Limits) -> Proof:
    rejected: dict[Way, str] = {}
    for way in ways.candidates():
        try:
            findings = _probe(launcher, policy, way, limits)
        except _ProbeError as error:
            if _NO_LIBRARY in str(error):
                raise NoSandboxError(
                    "it needs the system library libseccomp (`libseccomp2` on Debian and Ubuntu)"
                ) from None
            rejected[way] = str(error)
            continue
        if findings.escapes:
            rejected[way] = f"a test process could {', '.join(findings.escapes)}"
        elif findings.failures:
            rejected[way] = f"a test process could not {', '.join(findings.failures)}"
        else:
            return Proof(way, findings.lacks, rejected)
    tried = "".join(f"\n  With {way}: {fault}." for way, fault in rejected.items())
    advice = _LINUX_ADVICE if sys.platform == "linux" else "A Linux virtual machine would do"
    raise NoSandboxError(f"no way passed the self-test.{tried}\n{advice}")


class _ProbeError(Exception):
    """The probe could not even confine itself."""


def _probe(launcher: Launcher, policy: Policy, way: Way, limits: Limits) -> Findings:
    with _targets(launcher, policy) as targets, launcher.scratch() as scratch:
        spec = KernelSpec(str(scratch), limits, policy, seed=0, way=way, targets=targets)
        for folder in (spec.work, spec.home, spec.temp):
            folder.mkdir()
        launcher.run_probe(spec)
        lines = spec.log.read_text(errors="replace").splitlines() if spec.log.exists() else []
    last_line = lines[-1] if lines else "the test process died"
    try:
        return Findings(**json.loads(last_line))
    except (ValueError, TypeError):
        raise _ProbeError(last_line.removeprefix("PermissionError: ")) from None


@contextmanager
def _targets(launcher: Launcher, policy: Policy) -> Iterator[Targets]:
    with launcher.scratch() as outside, ExitStack() as stack:
        canaries = [_canary(stack, outside)]
        with suppress(OSError):  # a cluster's worker has no course, and an old one may be read-only
            canaries.append(_canary(stack, Path(policy.hidden[0])))
        in_temp = launcher.folder.with_name(f"{launcher.folder.name}-{outside.name}")
        stack.callback(in_temp.unlink, missing_ok=True)

        names, ports = [], []
        if not policy.network:
            names.append(_listen(stack, socket.AF_UNIX, f"{outside}/socket").getsockname())
            if sys.platform == "linux":
                names.append(f"\0{outside}")
                _listen(stack, socket.AF_UNIX, names[-1])
            with suppress(OSError):  # a machine with no loopback
                ports.append(_listen(stack, socket.AF_INET, ("127.0.0.1", 0)).getsockname()[1])
        yield Targets(canaries, [str(outside / "new"), str(in_temp)], names, ports)


def _canary(stack: ExitStack, folder: Path) -> str:
    file = tempfile.NamedTemporaryFile(dir=folder, prefix=".nbcloze-canary-")  # noqa: SIM115
    stack.enter_context(file)
    Path(file.name).chmod(0o644)  # as a master usually is
    return file.name


def _listen(stack: ExitStack, family: int, address: str | tuple[str, int]) -> socket.socket:
    server = stack.enter_context(socket.socket(family))
    server.bind(address)
    server.listen()
    return server
