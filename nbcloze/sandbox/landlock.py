"""Landlock: which files a process may use, and which processes it may signal or trace."""

import os
import stat
import struct
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from nbcloze.sandbox import libc

# The versions of the ABI that add something which the sandbox uses.
ALLOWS_MOVES = 2  # Linux 5.19
GUARDS_TRUNCATION = 3  # Linux 6.2
SCOPES_SIGNALS = 6  # Linux 6.12
GUARDS_SOCKET_FILES = 9  # Linux 7.1

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 0, 1 << 1, 1 << 2, 1 << 3
_MAKE_DEVICES = 1 << 6 | 1 << 11
_TRUNCATE, _DEVICE_IOCTL, _CONNECT_SOCKET_FILE = 1 << 14, 1 << 15, 1 << 16
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}  # how many there are, from each version on
_EVERYTHING = (1 << max(_RIGHTS_BY_ABI.values())) - 1
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _DEVICE_IOCTL

LIST = _READ_DIR
READ = _EXECUTE | _READ_FILE | _READ_DIR
WRITE = _EVERYTHING & ~_MAKE_DEVICES


def version() -> int:
    """The ABI version that this Linux offers, or 0."""
    try:
        return libc.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def usable_version() -> int:
    """The highest version whose ruleset can be made, or 0. RHEL 9.7 claims more than it has."""
    for abi in range(version(), 0, -1):
        with suppress(OSError):
            os.close(_create_ruleset(abi))
            return abi
    return 0


def restrict(rights: Mapping[Path, int], abi: int) -> None:
    """Keep this process and its descendants to `rights`, for good."""
    handled = _handled(abi)
    ruleset = _create_ruleset(abi)
    for path, allowed in rights.items():
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):  # nothing to allow
            _allow(ruleset, path, allowed & handled)
    libc.call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _handled(abi: int) -> int:
    count = max(count for since, count in _RIGHTS_BY_ABI.items() if since <= abi)
    return (1 << count) - 1


def _create_ruleset(abi: int) -> int:
    scopes = _SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS if abi >= SCOPES_SIGNALS else 0
    attributes = struct.pack("=QQQ", _handled(abi), 0, scopes)
    return libc.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)


def _allow(ruleset: int, path: Path, allowed: int) -> None:
    descriptor = os.open(path, os.O_PATH | os.O_CLOEXEC)
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        allowed &= _FILE_RIGHTS
    rule = struct.pack("=Qi", allowed, descriptor)
    libc.call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    os.close(descriptor)
