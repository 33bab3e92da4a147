"""Data is stored once, and hard-linked into each student's folder in `autograded/`.

The links lead to a read-only copy, never to `source/` or `submitted/`, since staff run notebooks
in these folders.
"""

import shutil
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from nbcloze.course.folder import Course
from nbcloze.execution.interface import File
from nbcloze.files import copy_into, digest, replacing_file

_SMALL = 16 * 1024  # bytes; such a file is copied, so that a notebook can write to it


def share_files(course: Course, folder: Path, files: Mapping[str, File]) -> None:
    for name, file in files.items():
        if file.size <= _SMALL:
            copy_into(folder, {name: file.content})
            continue
        stored, path = _stored(course, file), folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.hardlink_to(stored)
        except OSError:  # another file system, or one with no hard links
            shutil.copyfile(stored, path)


def drop_unused_files(course: Course) -> None:
    for path in _store(course).glob("*"):
        if path.stat().st_nlink == 1:
            path.unlink()


def _store(course: Course) -> Path:
    return course.root / ".nbcloze" / "data"


def _stored(course: Course, file: File) -> Path:
    path = _store(course) / file.digest
    # Someone may have written to it through one of its links.
    if not path.exists() or _digest_at(path, path.stat().st_mtime_ns) != file.digest:
        with replacing_file(path) as new:
            copy_into(new.parent, {new.name: file.content})
            new.chmod(new.stat().st_mode & 0o444)
    return path


@lru_cache(maxsize=4096)
def _digest_at(path: Path, modified: int) -> str:
    """Each version of a file is read once, not for each student."""
    return digest(path)
