"""The system call filter that every way of confining on Linux adds."""

import ctypes
import errno
import os
import socket
import struct
import tempfile
from functools import cache
from typing import Any

from nbcloze.sandbox import libc
from nbcloze.sandbox.ways import Gaps

# Ways to reach other processes, the kernel's shared stores, or around the other rules.
_REFUSED = """
    ptrace process_vm_readv process_vm_writev pidfd_getfd kcmp bpf perf_event_open userfaultfd
    io_uring_setup io_uring_enter io_uring_register unshare setns mount umount2 pivot_root chroot
    open_by_handle_at inotify_add_watch fanotify_init add_key request_key keyctl syslog
    shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl mq_open mq_unlink
    migrate_pages move_pages
"""
# These succeed and do nothing. Landlock cannot stop changes to a file's owner or times, and
# copying a file fails if they are refused. With one process group, one signal ends everything.
# Scheduling calls could slow the grader, and ZeroMQ aborts if they are refused.
_IGNORED = """
    chown fchown lchown fchownat utime utimes futimesat
    setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr setsid setpgid
    sched_setaffinity sched_setscheduler sched_setparam sched_setattr setpriority ioprio_set
"""
# setxattrat, removexattrat and file_setattr, which an older libseccomp cannot name.
_IGNORED_NUMBERS = (463, 466, 469)
_FCHMODAT2, _OPENAT2 = 452, 437
OPEN_FLAGS_AT = {"open": 1, "openat": 2}  # which argument holds the flags
_SET_OWNER = {"fcntl": (8, 15), "ioctl": (0x8901, 0x8902)}  # who is to get a file's SIGIO
_SET_FILTER, _NEW_LISTENER = 1, 8
_INSTRUCTION_BYTES = 8
_SET_FILE_FLAGS = (0x40086602, 0x401C5820)  # FS_IOC_SETFLAGS and FS_IOC_FSSETXATTR
_NEW_USER_NAMESPACE = 0x10000000
_ADDRESS_FAMILIES = 64
_LOW_WORD = 0xFFFFFFFF
_SOCKET_TYPE_MASK = 0xF


def compiled(rules: Any) -> bytes:
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def load(program: bytes, *, with_listener: bool = False) -> int:
    """Apply a compiled filter for good. Returns the listener, which pyseccomp would not give."""
    import pyseccomp as seccomp

    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // _INSTRUCTION_BYTES, ctypes.addressof(code))
    number = seccomp.resolve_syscall(seccomp.Arch.NATIVE, "seccomp")
    return libc.call("syscall", number, _SET_FILTER, _NEW_LISTENER if with_listener else 0, header)


@cache
def build(gaps: Gaps, *, network: bool) -> bytes:
    """The filter, compiled."""
    import pyseccomp as seccomp  # it loads libseccomp, which only Linux has

    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    refuse, ignore = seccomp.ERRNO(errno.EPERM), seccomp.ERRNO(0)
    for name in _REFUSED.split():
        rules.add_rule(refuse, name)
    for call in (*_IGNORED.split(), *_IGNORED_NUMBERS):
        rules.add_rule(ignore, call)
    # `Path.touch` sets a path's times to now, and creates the file only if that fails.
    no_path, no_times = (seccomp.Arg(at, seccomp.EQ, 0) for at in (1, 2))
    rules.add_rule(refuse, "utimensat", seccomp.Arg(1, seccomp.NE, 0), no_times)
    rules.add_rule(ignore, "utimensat", no_path, no_times)
    rules.add_rule(ignore, "utimensat", seccomp.Arg(2, seccomp.NE, 0))
    rules.add_rule(refuse, "prlimit64", seccomp.Arg(0, seccomp.NE, 0))  # on another process
    new_user = seccomp.Arg(0, seccomp.MASKED_EQ, _NEW_USER_NAMESPACE, _NEW_USER_NAMESPACE)
    rules.add_rule(refuse, "clone", new_user)  # in which it would have capabilities again
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # its flags are unseen; libc falls back
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), _FCHMODAT2)  # libc falls back on `chmod`
    listener = seccomp.Arg(1, seccomp.MASKED_EQ, _NEW_LISTENER, _NEW_LISTENER)
    rules.add_rule(refuse, "seccomp", listener)  # it could answer in the supervisor's place
    for request in _SET_FILE_FLAGS:
        rules.add_rule(refuse, "ioctl", seccomp.Arg(1, seccomp.MASKED_EQ, _LOW_WORD, request))

    allowed = {socket.AF_UNIX, *([socket.AF_INET, socket.AF_INET6] if network else [])}
    for family in set(range(_ADDRESS_FAMILIES)) - allowed:
        # ZeroMQ lists interfaces through netlink, and aborts on any other error than this.
        action = seccomp.ERRNO(errno.EOPNOTSUPP) if family == socket.AF_NETLINK else refuse
        rules.add_rule(action, "socket", seccomp.Arg(0, seccomp.EQ, family))
    rules.add_rule(refuse, "socket", seccomp.Arg(0, seccomp.GE, _ADDRESS_FAMILIES))

    if gaps.sockets:
        # A datagram needs no `connect`, and Linux treats a raw local socket as one for datagrams.
        local = seccomp.Arg(0, seccomp.MASKED_EQ, _LOW_WORD, socket.AF_UNIX)
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
            of_kind = seccomp.Arg(1, seccomp.MASKED_EQ, _SOCKET_TYPE_MASK, kind)
            rules.add_rule(refuse, "socket", local, of_kind)
            rules.add_rule(refuse, "socketpair", local, of_kind)

    if gaps.signals:
        rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "pidfd_send_signal")
        for name, requests in _SET_OWNER.items():
            for request in requests:
                rules.add_rule(refuse, name, seccomp.Arg(1, seccomp.MASKED_EQ, _LOW_WORD, request))

    access = os.O_WRONLY | os.O_RDWR
    for name, at in OPEN_FLAGS_AT.items():
        # Both bits mean neither reading nor writing, which Landlock lets through for any file.
        rules.add_rule(refuse, name, seccomp.Arg(at, seccomp.MASKED_EQ, access, access))
        if gaps.truncation:
            only_truncates = seccomp.Arg(at, seccomp.MASKED_EQ, access | os.O_TRUNC, os.O_TRUNC)
            rules.add_rule(refuse, name, only_truncates)
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), _OPENAT2)  # its flags are unseen
    if gaps.truncation:
        rules.add_rule(refuse, "truncate")
        rules.add_rule(refuse, "truncate64")
    return compiled(rules)
