"""The files of a download, zipped or not. None is ever read into memory whole."""

import hashlib
import os
import shutil
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from nbcloze import limits
from nbcloze.errors import UnreadableError
from nbcloze.limits import MEGABYTE
from nbcloze.submission.archives import DAMAGE, member_fault, member_name, open_archive

_WITH_IGNORED = 10  # times those limits, for a zip with all its ignored files
_ENVIRONMENT = "pyvenv.cfg"  # marks a virtual environment, whatever its folder is called


@dataclass(frozen=True, eq=False)
class Entry:
    """A file in a download, or in a student's folder."""

    path: str
    modified: tuple[int, ...]  # year to second, on the clock of whoever made the download
    size: int
    open: Callable[[], IO[bytes]]
    fault: str | None = None  # why it must not be opened

    def digest(self) -> str:
        total = hashlib.sha256()
        with self.open() as file:
            while block := file.read(MEGABYTE):
                total.update(block)
        return total.hexdigest()

    def start(self, size: int = 1000) -> bytes:
        """Empty if it cannot be read, which is reported when the whole of it is needed."""
        with suppress(*DAMAGE, OSError), self.open() as file:
            return file.read(size)
        return b""

    def first_line(self) -> str:
        return self.start().decode("utf-8-sig", "replace").partition("\n")[0].strip()


class Download:
    """The files to collect. A folder that the course ignores is listed, and never entered."""

    def __init__(self, is_ignored: Callable[[str], bool], stack: ExitStack) -> None:
        self.entries: list[Entry] = []
        self.ignored: list[str] = []
        self.archives: list[str] = []  # the zips inside it that are read as folders
        self._is_ignored, self._stack, self._size = is_ignored, stack, 0

    @property
    def repositories(self) -> set[str]:
        return {path.removesuffix("/.git") for path in self.ignored if path.endswith("/.git")}

    def add_folder(self, root: Path) -> None:
        pending = [root]
        while pending:
            with os.scandir(pending.pop()) as listing:
                for each in listing:
                    path, is_folder = Path(each), each.is_dir(follow_symlinks=False)
                    name = path.relative_to(root).as_posix()
                    if self._is_ignored(each.name):
                        self.ignored.append(name)
                    elif not is_folder or not os.access(path, os.R_OK | os.X_OK):
                        self._add(file_entry(name, path))
                    elif (path / _ENVIRONMENT).exists():
                        self.ignored.append(name)
                    else:
                        pending.append(path)
        self.entries.sort(key=lambda entry: entry.path)

    def add_zip(self, path: Path, prefix: str = "") -> None:
        most = {
            "most_mb": limits.DOWNLOAD_MB * _WITH_IGNORED,
            "most_files": limits.DOWNLOAD_FILES * _WITH_IGNORED,
        }
        archive = self._stack.enter_context(open_archive(path, **most))
        entries = [_member(archive, each) for each in archive.infolist()]
        places = (entry.path.rpartition("/") for entry in entries)
        environments = {folder for folder, _, name in places if name == _ENVIRONMENT}
        ignored = set()
        for member, entry in zip(archive.infolist(), entries, strict=True):
            if top := self._ignored_part(entry.path, environments):
                ignored.add(prefix + top)
            elif not member.is_dir():
                self._add(replace(entry, path=prefix + entry.path))
        self.ignored += sorted(ignored)

    def unpack(self, entry: Entry) -> None:
        """Read a zip in the download as a folder of that name."""
        # A zip is read by seeking, and each seek in a compressed file starts from its beginning.
        copy = Path(self._stack.enter_context(TemporaryDirectory())) / "inner.zip"
        with entry.open() as source, copy.open("wb") as file:
            shutil.copyfileobj(source, file)
        self.entries.remove(entry)
        self.archives.append(entry.path)
        self._size -= entry.size
        self.add_zip(copy, f"{entry.path}/")

    def names_in(self, entry: Entry) -> list[str]:
        """Of the files in a zip. There are none if it is no zip."""
        with suppress(*DAMAGE, OSError, ValueError), entry.open() as file:
            members = zipfile.ZipFile(file).infolist()
            names = (member_name(each) for each in members if not each.is_dir())
            return [name for name in names if not self._ignored_part(name, ())]
        return []

    def _ignored_part(self, path: str, environments: Collection[str]) -> str:
        """The path as far as its first folder or file that is ignored."""
        reached = ""
        for part in path.split("/"):
            reached = f"{reached}/{part}" if reached else part
            if self._is_ignored(part) or reached in environments:
                return reached
        return ""

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._size += entry.size
        if len(self.entries) > limits.DOWNLOAD_FILES or self._size > limits.DOWNLOAD_MB * MEGABYTE:
            raise UnreadableError(
                f"it is past the limit of {limits.DOWNLOAD_MB:,} MB "
                f"or {limits.DOWNLOAD_FILES:,} files"
            )


@contextmanager
def open_download(path: Path, is_ignored: Callable[[str], bool]) -> Iterator[Download]:
    try:
        with ExitStack() as stack:
            download = Download(is_ignored, stack)
            if path.is_dir():
                download.add_folder(path)
            else:
                download.add_zip(path)
            yield download
    except UnreadableError as error:
        raise UnreadableError(
            f"{path} cannot be collected: {error}. Download it again, in parts if it is large."
        ) from None


def file_entry(name: str, path: Path) -> Entry:
    stat, fault = path.lstat(), None
    if path.is_symlink():
        fault = "it is a link"
    elif path.is_dir():
        fault = "it is a folder that cannot be opened"
    elif not path.is_file():
        fault = "it is not a plain file"
    modified = datetime.fromtimestamp(stat.st_mtime).timetuple()[:6]
    return Entry(name, modified, stat.st_size, lambda: path.open("rb"), fault)


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Entry:
    fault = member_fault(member)
    name = member.filename if fault else member_name(member)
    return Entry(name, member.date_time, member.file_size, partial(archive.open, member), fault)
