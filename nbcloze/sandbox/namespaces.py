"""Namespaces: mounts that only one kernel sees, and the right to make them without being root.

A process in a user namespace of its own also cannot look into any process outside it.
"""

import os
from pathlib import Path

from nbcloze.sandbox import libc

BIND, RECURSIVE = 1 << 12, 1 << 14
_PRIVATE = 1 << 18
_NEW_MOUNTS, _NEW_USER = 0x20000, 0x10000000


def enter(*, own_user: bool) -> None:
    """Give this process mounts of its own. It keeps its user and group."""
    user, group = os.geteuid(), os.getegid()
    libc.call("unshare", _NEW_MOUNTS | _NEW_USER if own_user else _NEW_MOUNTS)
    if own_user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    mount(None, Path("/"), RECURSIVE | _PRIVATE)


def mount(source: Path | None, target: Path, flags: int) -> None:
    libc.call("mount", source and bytes(source), bytes(target), None, flags, None)
