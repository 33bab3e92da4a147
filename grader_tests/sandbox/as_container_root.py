"""Run by root: runs Python with the given arguments as in a container on a host with no Landlock.

Root there can make no namespace and trace no other user. The folders that all users share are
replaced, in a private mount namespace, by empty ones with the mode that is the first argument.
"""

import errno
import os
import sys
from pathlib import Path

import pyseccomp

from grader_tests.sandbox.as_nobody import NO_NAMESPACES, needed_folders, replace_folders
from nbcloze.sandbox import libc, namespaces

SHARED = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")
DROP_CAPABILITY, SYS_PTRACE, SYS_ADMIN = 24, 19, 21

mode, *arguments = sys.argv[1:]
shared = [Path(folder) for folder in SHARED if Path(folder).is_dir()]
try:
    namespaces.enter(own_user=False)
except PermissionError:
    sys.exit(NO_NAMESPACES)
replace_folders(shared, keeping=needed_folders())
for folder in shared:
    folder.chmod(int(mode, 8))
for capability in (SYS_PTRACE, SYS_ADMIN):
    libc.call("prctl", DROP_CAPABILITY, capability, 0, 0, 0)
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.EPERM), "unshare")
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)  # landlock_create_ruleset
rules.load()
os.execv(sys.executable, [sys.executable, *arguments])
