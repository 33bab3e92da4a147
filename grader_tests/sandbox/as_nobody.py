"""Run by root: runs Python with the given arguments as an ordinary user.

Python or the checkout may lie in a folder that is closed to others, such as /root. In a private
mount namespace that folder is then replaced by an open one holding only them.
"""

import os
import stat
import sys
from pathlib import Path

from nbcloze.sandbox import libc, namespaces

NOBODY = 65534
NO_NAMESPACES = 77  # an exit status


def needed_folders():
    return {Path(path).resolve() for path in (sys.base_prefix, sys.prefix, ".")}


def closed_above(folder):
    closed = (path for path in reversed(folder.parents) if not path.stat().st_mode & stat.S_IXOTH)
    return next(closed, None)


def replace_folders(folders, keeping):
    """Cover `folders`, and any closed one above `keeping`, with open ones that hold only that."""
    covered = {*folders, *filter(None, map(closed_above, keeping))}
    inside = [folder for folder in sorted(keeping) if covered & set(folder.parents)]
    handles = {folder: os.open(folder, os.O_PATH) for folder in inside}
    os.umask(0o022)
    for folder in covered:
        libc.call("mount", b"tmpfs", bytes(folder), b"tmpfs", 0, b"mode=755")
    for folder, handle in handles.items():
        folder.mkdir(parents=True, exist_ok=True)
        namespaces.mount(Path(f"/proc/self/fd/{handle}"), folder, namespaces.BIND)


if __name__ == "__main__":
    if any(map(closed_above, needed_folders())):
        try:
            namespaces.enter(own_user=False)
        except PermissionError:
            sys.exit(NO_NAMESPACES)
    replace_folders([], keeping=needed_folders())
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
