"""A root folder that holds only what a kernel may use, for systems without Landlock."""

import os
import re
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nbcloze.sandbox import landlock, libc, paths
from nbcloze.sandbox.namespaces import BIND, RECURSIVE, mount
from nbcloze.sandbox.shared_memory import SHM

_READ_ONLY, _REMOUNT, _DETACH = 1, 32, 2
_KEPT_FLAGS = {b"nosuid": 2, b"nodev": 4, b"noexec": 8}  # a remount may not drop these
_STREAMS = ("/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr")


@dataclass(frozen=True)
class Layout:
    """What every kernel's root holds."""

    mounts: list[Path]
    links: dict[Path, Path]  # to their targets


@cache
def layout(readable: tuple[str, ...], hidden: tuple[str, ...]) -> Layout:
    rights = paths.shared_rights(readable, hidden)
    whole = {path for path, allowed in rights.items() if allowed != landlock.LIST}
    names = [*paths.named(readable), Path(sys.executable), *map(Path, _STREAMS)]
    for folder in rights.keys() - whole:
        with suppress(OSError):
            names += [child for child in folder.iterdir() if child.is_symlink()]
    links: dict[Path, Path] = {}
    for name in names:
        with suppress(OSError):
            _add_links(name, links)
    return Layout([path for path in whole if whole.isdisjoint(path.parents)], links)


def enter(shared: Layout, scratch: Path, shm: Path) -> None:
    """Leave the machine's root for good. This process must have mounts of its own."""
    root, working_folder = scratch / "root", Path.cwd()
    root.mkdir()
    libc.call("mount", b"tmpfs", bytes(root), b"tmpfs", 0, b"mode=555")
    mounts = [path for path in shared.mounts if os.access(path, os.F_OK)]
    _make_skeleton(root, mounts, shared.links, folders=[scratch, SHM])
    for path in mounts:
        mount(path, _inside(root, path), BIND | RECURSIVE)
    _make_mounts_read_only(root)
    mount(shm, _inside(root, SHM), BIND)
    mount(scratch, _inside(root, scratch), BIND)
    os.chdir(root)
    libc.call("pivot_root", b".", b".")
    open_files = _open_files(scratch)
    libc.call("umount2", b".", _DETACH)
    os.chdir(working_folder)
    for descriptor, path in open_files.items():
        _reopen(descriptor, path)


def _add_links(path: Path, links: dict[Path, Path]) -> None:
    """Add each link on the way to `path`, such as /bin."""
    for step in (*reversed(path.parents), path):
        link = step.parent.resolve() / step.name
        if link not in links and not link.is_relative_to("/proc") and link.is_symlink():
            links[link] = link.readlink()
            _add_links(link.parent / links[link], links)


def _inside(root: Path, path: Path) -> Path:
    return root / path.relative_to("/")


def _make_skeleton(
    root: Path, mounts: list[Path], links: dict[Path, Path], folders: list[Path]
) -> None:
    """Before anything is mounted, so that nothing can be made in a real folder."""
    umask = os.umask(0o222)  # closed by their modes, these refuse a write as Landlock would
    for path in (*mounts, *folders):
        place = _inside(root, path)
        place.parent.mkdir(parents=True, exist_ok=True)
        if path in folders or path.is_dir():
            place.mkdir(exist_ok=True)
        else:
            place.touch()
    for link, target in links.items():
        place = _inside(root, link)
        place.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):  # /dev/shm is a link on some systems
            place.symlink_to(target)
    os.umask(umask)


def _make_mounts_read_only(root: Path) -> None:
    flags = {}
    for line in Path("/proc/self/mountinfo").read_bytes().splitlines():
        escaped, options = line.split(b" ")[4:6]
        place = re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), escaped)
        if place.startswith(bytes(root) + b"/"):
            flags[place] = sum(_KEPT_FLAGS.get(option, 0) for option in options.split(b","))
    for place, kept in flags.items():
        if os.access(place, os.F_OK):  # or else the kernel cannot reach it either
            mount(None, Path(os.fsdecode(place)), _REMOUNT | BIND | _READ_ONLY | kept)


def _open_files(scratch: Path) -> dict[int, Path]:
    """Those that preloaded libraries hold, such as fonts. Through /proc they could be written."""
    found = {}
    for entry in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):  # the descriptor of this very listing
            mode, path = entry.stat().st_mode, entry.readlink()
            if (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) and not path.is_relative_to(scratch):
                found[int(entry.name)] = path
    return found


def _reopen(descriptor: int, path: Path) -> None:
    again = os.open(path if os.access(path, os.R_OK) else os.devnull, os.O_RDONLY)
    os.lseek(again, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
    os.dup2(again, descriptor, inheritable=False)
    os.close(again)
