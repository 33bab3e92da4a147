"""Putting the sandbox together."""

import struct
import sys
from pathlib import Path
from typing import Any

from nbcloze.limits import MEGABYTE, Limits
from nbcloze.sandbox import landlock, libc, seccomp, shared_memory
from nbcloze.sandbox.paths import shared_rights
from nbcloze.sandbox.policy import Policy

_CAPABILITY_VERSION_3 = 0x20080522


def why_unavailable() -> str | None:
    """Why this system cannot confine student code, if it cannot."""
    if sys.platform != "linux":
        return f"confinement needs Linux, and this is {sys.platform}"
    if landlock.version() < landlock.SCOPES_SIGNALS:
        return "confinement needs Linux 6.12 or later with Landlock switched on"
    try:
        seccomp.build(network=False, socket_files_guarded=True)
    except (ImportError, RuntimeError) as error:
        return f"confinement needs the system library libseccomp ({error})"
    return None


def prepare(policy: Policy) -> None:
    """Do ahead of a fork the work that every kernel under `policy` shares."""
    shared_rights(tuple(policy.readable), tuple(policy.hidden))
    _filter(policy, landlock.version())
    shared_memory.can_mount()


def confine(policy: Policy, scratch: Path, limits: Limits) -> None:
    """Confine this process, which must have one thread, and all that it starts."""
    abi = landlock.version()
    rights = shared_rights(tuple(policy.readable), tuple(policy.hidden)) | {scratch: landlock.WRITE}
    own_shm = shared_memory.can_mount() and not scratch.is_relative_to(shared_memory.SHM)
    if own_shm:
        (scratch / "shm").mkdir()
        shared_memory.mount_over_shm(scratch / "shm")
        rights[shared_memory.SHM] = landlock.WRITE
    _limit_resources(limits)
    libc.call("prctl", libc.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)  # root regains nothing by exec
    landlock.restrict(rights, abi)
    libc.call("capset", struct.pack("=Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
    _filter(policy, abi).load()
    if not own_shm:
        shared_memory.do_without_shm()  # last, since what it imports may start threads


def _filter(policy: Policy, abi: int) -> Any:
    guarded = abi >= landlock.GUARDS_SOCKET_FILES
    return seccomp.build(network=policy.network, socket_files_guarded=guarded)


def _limit_resources(limits: Limits) -> None:
    import resource  # absent on Windows

    # Libraries reserve far more than they touch, so this only stops one huge allocation.
    # The grader watches the memory that is really used.
    reserved = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    for kind, most in (
        (resource.RLIMIT_DATA, reserved + (2 * limits.memory_mb + 1024) * MEGABYTE),
        (resource.RLIMIT_FSIZE, limits.file_mb * MEGABYTE),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        if ceiling == resource.RLIM_INFINITY or most < ceiling:
            resource.setrlimit(kind, (most, most))
    Path("/proc/self/oom_score_adj").write_text("1000")  # if memory runs out, spare the grader
