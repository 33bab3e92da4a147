"""A scratch folder as a parked kernel left it, to be put back before each of its branches.

Student code has written the folder, and the grader may be root. So no link is followed, and no
file is changed in place.
"""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nbcloze.execution.interface import File
from nbcloze.files import copy_into
from nbcloze.limits import MEGABYTE

_MOST_BYTES = 32 * MEGABYTE  # of files that the steps wrote
_MOST_FILES = 1000
_DEEPEST = 50


class NotRestorableError(OSError):
    """The folder holds something that could not be put back, or cannot be put back now."""


@dataclass(frozen=True)
class Entry:
    """A file, link or folder."""

    found: os.stat_result
    content: File | str | dict[str, "Entry"] | None  # None for one of the grader's own sockets


class Scratch:
    """One kernel's scratch folder."""

    def __init__(self, root: Path, work: Path, given: Mapping[str, File]) -> None:
        self._root = root
        copy_into(work, {name: file.content for name, file in given.items()})
        self._given = {file.digest: file for file in given.values()}
        self.given_bytes = sum(file.size for file in given.values())

    def save(self) -> dict[str, Entry]:
        self._room, self._files = _MOST_BYTES, 0
        with _opened(str(self._root), None) as root:
            return self._save(root, depth=0)

    def restore(self, saved: Mapping[str, Entry]) -> None:
        with _opened(str(self._root), None) as root:
            for name, entry in saved.items():  # one may be mounted elsewhere, or be listened on
                is_ours = not isinstance(entry.content, File | str)
                if is_ours and not os.path.samestat(entry.found, os.lstat(name, dir_fd=root)):
                    raise NotRestorableError(name)
            self._restore(root, saved)

    def _save(self, folder: int, depth: int) -> dict[str, Entry]:
        return {name: self._entry(folder, name, depth) for name in os.listdir(folder)}

    def _entry(self, folder: int, name: str, depth: int) -> Entry:
        found = os.lstat(name, dir_fd=folder)
        if stat.S_ISDIR(found.st_mode) and depth < _DEEPEST:
            with _opened(name, folder) as inner:
                return Entry(found, self._save(inner, depth + 1))
        if stat.S_ISSOCK(found.st_mode) and not depth:
            return Entry(found, None)
        if found.st_nlink > 1:
            raise NotRestorableError(name)
        if stat.S_ISLNK(found.st_mode):
            return Entry(found, os.readlink(name, dir_fd=folder))
        if not stat.S_ISREG(found.st_mode):
            raise NotRestorableError(name)
        with _opened(name, folder, os.O_RDONLY) as file:
            if given := self._given.get(_digest(file)):
                return Entry(found, given)
            self._room, self._files = self._room - found.st_size, self._files + 1
            if self._room < 0 or self._files > _MOST_FILES:
                raise NotRestorableError(name)
            return Entry(found, File(os.pread(file, found.st_size, 0)))

    def _restore(self, folder: int, saved: Mapping[str, Entry]) -> None:
        kept = set()
        for name in os.listdir(folder):
            found = os.lstat(name, dir_fd=folder)
            if name in saved and _has_stayed(folder, name, found, saved[name]):
                kept.add(name)
            elif stat.S_ISDIR(found.st_mode):
                shutil.rmtree(name, dir_fd=folder)
            else:
                os.unlink(name, dir_fd=folder)
        for name, entry in saved.items():
            if isinstance(entry.content, dict):
                if name not in kept:
                    os.mkdir(name, dir_fd=folder)
                with _opened(name, folder) as inner:
                    self._restore(inner, entry.content)
                    _set_attributes(inner, entry.found)
            elif name not in kept:
                _make(folder, name, entry)


def _has_stayed(folder: int, name: str, found: os.stat_result, entry: Entry) -> bool:
    """A file is judged by its content: a write through `mmap` need not change its time."""
    if found.st_mode != entry.found.st_mode:
        return False
    if not isinstance(entry.content, File):
        return not isinstance(entry.content, str)
    if found.st_mtime_ns != entry.found.st_mtime_ns or found.st_nlink > 1:
        return False
    with _opened(name, folder, os.O_RDONLY) as file:
        return _digest(file) == entry.content.digest


def _make(folder: int, name: str, entry: Entry) -> None:
    if isinstance(entry.content, str):
        os.symlink(entry.content, name, dir_fd=folder)
        return
    assert isinstance(entry.content, File)
    with _opened(name, folder, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as file:
        with open(file, "wb", closefd=False) as target, entry.content.open() as source:
            shutil.copyfileobj(source, target)
        _set_attributes(file, entry.found)


def _digest(descriptor: int) -> str:
    with open(descriptor, "rb", closefd=False) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _opened(name: str, folder: int | None, flags: int | None = None) -> Iterator[int]:
    how = os.O_RDONLY | os.O_DIRECTORY if flags is None else flags
    descriptor = os.open(name, how | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _set_attributes(descriptor: int, saved: os.stat_result) -> None:
    os.fchmod(descriptor, saved.st_mode & 0o777)
    os.utime(descriptor, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    if os.fstat(descriptor).st_uid != saved.st_uid:  # the kernel has a user id of its own
        os.fchown(descriptor, saved.st_uid, saved.st_gid)
