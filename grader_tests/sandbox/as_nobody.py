"""Run by root: runs Python with the given arguments as an ordinary user.

Python or the checkout may lie in a folder that is closed to others, such as /root. In a private
mount namespace that folder is then replaced by an open one holding only them.
"""

import os
import stat
import sys
from pathlib import Path

from nbcloze.sandbox import libc

NOBODY = 65534
NO_NAMESPACES = 77  # an exit status
NEW_MOUNTS, BIND, RECURSIVE, PRIVATE = 0x20000, 1 << 12, 1 << 14, 1 << 18


def closed_above(folder):
    closed = (path for path in reversed(folder.parents) if not path.stat().st_mode & stat.S_IXOTH)
    return next(closed, None)


def open_the_way_to(folders):
    closed = {folder: above for folder in folders if (above := closed_above(folder))}
    if not closed:
        return
    try:
        libc.call("unshare", NEW_MOUNTS)
    except PermissionError:
        sys.exit(NO_NAMESPACES)
    libc.call("mount", None, b"/", None, RECURSIVE | PRIVATE, None)
    handles = {folder: os.open(folder, os.O_PATH) for folder in sorted(closed)}
    for above in set(closed.values()):
        libc.call("mount", b"tmpfs", bytes(above), b"tmpfs", 0, b"mode=755")
    for folder, handle in handles.items():
        folder.mkdir(parents=True, exist_ok=True)
        libc.call("mount", b"/proc/self/fd/%d" % handle, bytes(folder), None, BIND, None)


if __name__ == "__main__":
    os.umask(0o022)
    open_the_way_to({Path(path).resolve() for path in (sys.base_prefix, sys.prefix, ".")})
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
