"""The files of a download, zipped or not. None is ever read into memory whole."""

import hashlib
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from nbcloze.errors import UnreadableError
from nbcloze.kernel.spec import MEGABYTE
from nbcloze.records.archives import member_fault, member_name, open_archive

MAX_MB = 20_480
MAX_FILES = 200_000


@dataclass(frozen=True, eq=False)
class Entry:
    path: str
    modified: tuple[int, ...]  # year to second, on the clock of whoever made the download
    open: Callable[[], IO[bytes]]
    fault: str | None = None  # why it must not be opened

    def digest(self) -> str:
        total = hashlib.sha256()
        with self.open() as file:
            while block := file.read(MEGABYTE):
                total.update(block)
        return total.hexdigest()

    def start(self) -> str:
        """The first line, of a small text file."""
        with self.open() as file:
            return file.readline(500).decode("utf-8-sig", "replace").strip()


@contextmanager
def open_download(path: Path) -> Iterator[list[Entry]]:
    try:
        if path.is_dir():
            yield _in_folder(path)
        else:
            with open_archive(path, most_mb=MAX_MB, most_files=MAX_FILES) as archive:
                members = (member for member in archive.infolist() if not member.is_dir())
                yield [_member(archive, member) for member in members]
    except UnreadableError as error:
        raise UnreadableError(
            f"{path} cannot be collected: {error}. Download it again, in parts if it is large."
        ) from None


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Entry:
    fault = member_fault(member)
    name = member.filename if fault else member_name(member)
    return Entry(name, member.date_time, partial(archive.open, member), fault)


def _in_folder(root: Path) -> list[Entry]:
    entries, size, pending = [], 0, [root]
    while pending:
        with os.scandir(pending.pop()) as listing:
            for each in listing:
                path = Path(each)
                if each.is_dir(follow_symlinks=False):
                    pending.append(path)
                    continue
                stat = each.stat(follow_symlinks=False)
                fault = None if each.is_file(follow_symlinks=False) else "it is not a plain file"
                fault = "it is a link" if each.is_symlink() else fault
                modified = datetime.fromtimestamp(stat.st_mtime).timetuple()[:6]
                name = path.relative_to(root).as_posix()
                entries.append(Entry(name, modified, partial(_open, path), fault))
                size += stat.st_size
                if len(entries) > MAX_FILES or size > MAX_MB * MEGABYTE:
                    raise UnreadableError(
                        f"it is past the limit of {MAX_MB:,} MB or {MAX_FILES:,} files"
                    )
    return sorted(entries, key=lambda entry: entry.path)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")
