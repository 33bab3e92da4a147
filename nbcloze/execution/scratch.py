"""A scratch folder as a parked kernel left it, to be put back before each of its branches.

Student code has written the folder, and the grader may be root. So no link is followed, and no
file is changed in place.
"""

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
# Any write gives a file a later time, however coarse the clock. A kernel cannot set it back.
_GIVEN_AT = 1_000_000_000 * 10**9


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
        self._given: dict[int, File] = {}  # by inode
        self.given_bytes = 0
        for name, file in given.items():
            os.utime(work / name, ns=(_GIVEN_AT, _GIVEN_AT))
            found = (work / name).stat()
            self._given[found.st_ino] = file
            self.given_bytes += found.st_size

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
        if given := self._given_as(found):
            return Entry(found, given)
        self._room, self._files = self._room - found.st_size, self._files + 1
        if self._room < 0 or self._files > _MOST_FILES or found.st_nlink > 1:
            raise NotRestorableError(name)
        if stat.S_ISLNK(found.st_mode):
            return Entry(found, os.readlink(name, dir_fd=folder))
        if not stat.S_ISREG(found.st_mode):
            raise NotRestorableError(name)
        with _opened(name, folder, os.O_RDONLY | os.O_NONBLOCK) as file:
            return Entry(found, File(os.read(file, found.st_size)))

    def _given_as(self, found: os.stat_result) -> File | None:
        """The given file that this still is."""
        is_untouched = found.st_mtime_ns == _GIVEN_AT and found.st_nlink == 1
        is_file = stat.S_ISREG(found.st_mode)
        return self._given.get(found.st_ino) if is_untouched and is_file else None

    def _restore(self, folder: int, saved: Mapping[str, Entry]) -> None:
        kept = set()
        for name in os.listdir(folder):
            found = os.lstat(name, dir_fd=folder)
            if name in saved and self._may_stay(found, saved[name]):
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
                self._make(folder, name, entry)

    def _may_stay(self, found: os.stat_result, entry: Entry) -> bool:
        if found.st_mode != entry.found.st_mode:
            return False
        if isinstance(entry.content, File):
            return self._given_as(found) is entry.content
        return not isinstance(entry.content, str)

    def _make(self, folder: int, name: str, entry: Entry) -> None:
        if isinstance(entry.content, str):
            os.symlink(entry.content, name, dir_fd=folder)
            return
        assert isinstance(entry.content, File)
        with _opened(name, folder, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as file:
            with open(file, "wb", closefd=False) as target, entry.content.open() as source:
                shutil.copyfileobj(source, target)
            _set_attributes(file, entry.found)
            if entry.found.st_mtime_ns == _GIVEN_AT:
                self._given[os.fstat(file).st_ino] = entry.content


@contextmanager
def _opened(name: str, folder: int | None, flags: int | None = None) -> Iterator[int]:
    how = os.O_RDONLY | os.O_DIRECTORY if flags is None else flags
    descriptor = os.open(name, how | os.O_NOFOLLOW, 0o600, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _set_attributes(descriptor: int, saved: os.stat_result) -> None:
    os.fchmod(descriptor, saved.st_mode & 0o777)
    os.utime(descriptor, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    if os.fstat(descriptor).st_uid != saved.st_uid:  # the kernel has a user id of its own
        os.fchown(descriptor, saved.st_uid, saved.st_gid)
