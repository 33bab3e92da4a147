"""Putting the sandbox together."""

import struct
import sys
from pathlib import Path

from nbcloze.limits import MEGABYTE, Limits
from nbcloze.sandbox import (
    landlock,
    libc,
    namespaces,
    new_root,
    referrals,
    seatbelt,
    seccomp,
    shared_memory,
    user_ids,
)
from nbcloze.sandbox.paths import shared_rights
from nbcloze.sandbox.policy import Policy
from nbcloze.sandbox.ways import Method, Way

_CAPABILITY_VERSION_3 = 0x20080522
_WITH_NEW_ROOT = (Method.USER_ID, Method.NAMESPACES)
_USE_WSL = (
    "Windows has no sandbox that nbcloze can use, but WSL2 has. Run `wsl --install` as an "
    "administrator, open Ubuntu, install nbcloze there, and grade there. `release`, `collect` and "
    "`export` work without it"
)


def why_unavailable() -> str | None:
    """Why no way of confining is worth trying on this system, if none is."""
    if sys.platform == "win32":
        return _USE_WSL
    if sys.platform not in ("linux", "darwin"):
        return f"confinement needs Linux or macOS, and this is {sys.platform}"
    return None


def prepare(policy: Policy, way: Way) -> None:
    """Do ahead of a fork the work that every kernel under `policy` shares."""
    shared_rights(policy.readable, policy.hidden)
    if way.method == Method.SEATBELT:
        return
    if way.method in _WITH_NEW_ROOT:
        new_root.layout(policy.readable, policy.hidden)
    seccomp.build(way.gaps, network=policy.network)
    referrals.build(way.gaps, network=policy.network, shm=not _can_mount_shm(way))


def confine(policy: Policy, way: Way, scratch: Path, limits: Limits) -> None:
    """Confine this process, which must have one thread, and all that it starts."""
    _limit_resources(limits)
    if way.method == Method.SEATBELT:
        rights = shared_rights(policy.readable, policy.hidden)
        seatbelt.restrict(rights, scratch, network=policy.network)
        return
    own_shm = _can_mount_shm(way)
    if way.method not in _WITH_NEW_ROOT and scratch.is_relative_to(shared_memory.SHM):
        own_shm = False  # the mount would cover the scratch folder
    rules = seccomp.build(way.gaps, network=policy.network)
    referred = referrals.build(way.gaps, network=policy.network, shm=not own_shm)
    libc.call("prctl", libc.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)  # root regains nothing by exec
    with referrals.call_supervisor(scratch) as channel:
        _close_files(policy, way, scratch, own_shm=own_shm)
        if way.has_own_user:
            user_ids.become_own_user(scratch)
        libc.call("capset", struct.pack("=Ii", _CAPABILITY_VERSION_3, 0), bytes(24))
        if not (referred and referrals.hand_over(referred, channel)):
            seccomp.load(referrals.fixed_rules(way.gaps, network=policy.network))
    seccomp.load(rules)
    if not own_shm and not shared_memory.is_usable():
        shared_memory.do_without_shm()  # last, since what it imports may start threads


def _can_mount_shm(way: Way) -> bool:
    if way.method == Method.LANDLOCK:
        return shared_memory.can_mount()
    return way.method in _WITH_NEW_ROOT


def _close_files(policy: Policy, way: Way, scratch: Path, *, own_shm: bool) -> None:
    shm = scratch / "shm"
    shm.mkdir()
    if way.method == Method.LANDLOCK:
        rights = shared_rights(policy.readable, policy.hidden) | {scratch: landlock.WRITE}
        if own_shm:
            shared_memory.mount_over_shm(shm)
            rights[shared_memory.SHM] = landlock.WRITE
        landlock.restrict(rights, way.abi)
    elif way.method == Method.FILE_MODES:
        user_ids.rely_on_modes(policy, scratch)
    else:
        namespaces.enter(own_user=way.method == Method.NAMESPACES)
        new_root.enter(new_root.layout(policy.readable, policy.hidden), scratch, shm)


def _limit_resources(limits: Limits) -> None:
    import resource  # absent on Windows

    ceilings = {resource.RLIMIT_FSIZE: limits.file_mb * MEGABYTE, resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":
        # Libraries reserve far more than they touch, so this only stops one huge allocation.
        # The grader watches the memory that is really used.
        reserved = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        ceilings[resource.RLIMIT_DATA] = reserved + (2 * limits.memory_mb + 1024) * MEGABYTE
        Path("/proc/self/oom_score_adj").write_text("1000")  # if memory runs out, spare the grader
    for kind, most in ceilings.items():
        ceiling = resource.getrlimit(kind)[1]
        if ceiling == resource.RLIM_INFINITY or most < ceiling:
            resource.setrlimit(kind, (most, most))
