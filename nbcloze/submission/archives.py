"""Opening zip files that students or an LMS made."""

import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path, PureWindowsPath

from nbcloze.errors import UnreadableError
from nbcloze.limits import MEGABYTE

DAMAGE = (zipfile.BadZipFile, zlib.error, LZMAError, EOFError, NotImplementedError, UnicodeError)
_ENCRYPTED = 0x1


@contextmanager
def open_archive(path: Path, *, most_mb: int, most_files: int) -> Iterator[zipfile.ZipFile]:
    """Refuses one that is past the limits once unpacked, or that turns out to be damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > most_files:
                raise UnreadableError(f"it holds more than the limit of {most_files:,} files")
            # `zipfile` never reads past the size that a member declares.
            if sum(member.file_size for member in members) > most_mb * MEGABYTE:
                raise UnreadableError(f"it unpacks to more than the limit of {most_mb:,} MB")
            yield archive
    except DAMAGE as error:
        raise UnreadableError(f"it is not a whole zip file ({error})") from None


def member_name(member: zipfile.ZipInfo) -> str:
    return "/".join(PureWindowsPath(member.filename).parts)  # either kind of slash


def is_locked(member: zipfile.ZipInfo) -> bool:
    return bool(member.flag_bits & _ENCRYPTED)


def member_fault(member: zipfile.ZipInfo) -> str | None:
    """Why it must not be unpacked."""
    path = PureWindowsPath(member.filename)
    if path.anchor or ".." in path.parts or not path.parts:
        return "its path leads out of the zip"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "it is a link"
    if is_locked(member):
        return "it is locked with a password"
    return None
