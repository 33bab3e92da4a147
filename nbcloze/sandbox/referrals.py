"""The calls that a filter cannot judge by itself, which a kernel refers to the supervisor.

Where Linux has no user notification, or another program already uses it, fixed rules stand in.
They allow less, and nothing that the supervisor would refuse.
"""

import errno
import json
import os
import socket
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nbcloze.sandbox import seccomp
from nbcloze.sandbox.ways import Gaps

SOCKET = "supervisor"  # in the scratch folder
# The first argument of each is the process, group or thread that gets the signal.
SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
MOVES = ("rename", "renameat", "renameat2")
_MODES = ("chmod", "fchmod", "fchmodat")
_SHM_NAMES = ("link", "linkat", "unlink", "unlinkat")


@dataclass(frozen=True)
class Referrals:
    """A compiled filter, and the names of the calls that it refers, by number."""

    program: bytes
    calls: dict[int, str]


def call_supervisor(scratch: Path) -> socket.socket:
    channel = socket.socket(socket.AF_UNIX)
    channel.connect(str(scratch / SOCKET))
    return channel


@cache
def build(gaps: Gaps, *, network: bool, shm: bool) -> Referrals | None:
    """None if this system has no user notification. With `shm`, /dev/shm is referred too."""
    import pyseccomp

    names = [
        *(SIGNALS if gaps.signals else ()),
        *(_MODES if gaps.modes else ()),
        *(MOVES if gaps.moves else ()),
        *(["connect"] if gaps.sockets and not network else ()),
        *(_SHM_NAMES if shm else ()),
    ]
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    try:
        for name in names:
            rules.add_rule(pyseccomp.NOTIFY, name)
    except OSError:
        return None
    if shm:  # `shm_open` and `sem_open` use these flags, and few other calls do
        for name, at in seccomp.OPEN_FLAGS_AT.items():
            for flags in (os.O_RDWR | os.O_NOFOLLOW, os.O_RDWR | os.O_EXCL):
                wanted = pyseccomp.Arg(at, pyseccomp.MASKED_EQ, flags, flags)
                rules.add_rule(pyseccomp.NOTIFY, name, wanted)
            names.append(name)
    calls = {pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name): name for name in names}
    return Referrals(seccomp.compiled(rules), calls)


def hand_over(referrals: Referrals, channel: socket.socket) -> bool:
    """Refer this process's calls, and its descendants', to the supervisor, if Linux lets us."""
    try:
        listener = seccomp.load(referrals.program, with_listener=True)
    except OSError:
        return False
    greeting = json.dumps({"group": os.getpid(), "user": os.getuid(), "calls": referrals.calls})
    socket.send_fds(channel, [greeting.encode()], [listener])
    os.close(listener)  # whoever holds it can answer the calls
    return True


def fixed_rules(gaps: Gaps, *, network: bool) -> bytes:
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    refuse = pyseccomp.ERRNO(errno.EPERM)
    if gaps.signals:
        for name in SIGNALS:
            rules.add_rule(refuse, name, pyseccomp.Arg(0, pyseccomp.NE, os.getpid()))
    if gaps.modes:
        for name in _MODES:
            rules.add_rule(pyseccomp.ERRNO(0), name)  # copying a file fails if they are refused
    if gaps.sockets and not network:
        rules.add_rule(refuse, "connect")
    return seccomp.compiled(rules)
