"""Looking into archives of any common kind, as streams, and telling what their files are."""

import bz2
import errno
import gzip
import io
import lzma
import math
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from nbcloze import limits
from nbcloze.errors import UnreadableError
from nbcloze.limits import MEGABYTE
from nbcloze.submission.archives import DAMAGE, is_locked, member_name

HEAD_BYTES = 4096  # enough to tell what a file is
SCRIPT_SUFFIXES = {".py", ".r", ".rmd", ".qmd", ".jl", ".m", ".sql", ".scm", ".txt", ".md"}

_ZIP = b"PK\x03\x04"
_COMPRESSED: dict[bytes, Any] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_CLOSED_TO_US = {b"7z\xbc\xaf\x27\x1c": "7z", b"Rar!\x1a\x07": "RAR", b"\x28\xb5\x2f\xfd": "zstd"}
_NOTEBOOK_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(cells|metadata|nbformat\w*)"')

Members = Iterator[tuple[str, IO[bytes]]]


def looks_like_notebook(content: bytes) -> bool:
    return bool(_NOTEBOOK_START.match(content))


def unpacked(name: str, path: Path, *, most_mb: float = math.inf) -> Members:
    """The file itself, or each file in it. A stream must be read before the next is asked for."""
    with path.open("rb") as file:
        yield from _unpacked(name, file, 0, _Allowance(most_mb))


@dataclass
class _Allowance:
    most_mb: float
    used: int = 0  # bytes

    def use(self, size: int) -> None:
        self.used += size
        if self.used > self.most_mb * MEGABYTE:
            raise UnreadableError(f"it unpacks to more than the limit of {self.most_mb:,} MB")


class _Checked(io.RawIOBase):
    """A packed stream that raises `UnreadableError` if it is damaged or too long."""

    def __init__(self, stream: IO[bytes], allowance: _Allowance) -> None:
        self._stream, self._allowance = stream, allowance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _damage_reported():
            content = self._stream.read(min(len(buffer), MEGABYTE))
        self._allowance.use(len(content))
        buffer[: len(content)] = content
        return len(content)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, tarfile.TarError, ValueError, OSError) as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):  # the machine's fault
            raise
        raise UnreadableError(f"it is damaged ({error})") from None


def _unpacked(name: str, stream: io.BufferedReader, depth: int, allowance: _Allowance) -> Members:
    members = _members(name, stream)
    if members is None:
        yield name, stream
        return
    if depth == limits.NESTED_ARCHIVES:
        raise UnreadableError(f"it is packed more than {limits.NESTED_ARCHIVES} times over")
    with _damage_reported():
        for inner, member in members:
            checked: Any = io.BufferedReader(_Checked(member, allowance))
            yield from _unpacked(inner, checked, depth + 1, allowance)


def _members(name: str, stream: io.BufferedReader) -> Members | None:
    head = stream.peek(HEAD_BYTES)
    if head.startswith(_ZIP):
        return _zip_members(name, stream)
    if head[257:262] == b"ustar":
        return _tar_members(name, stream)
    for signature, decompress in _COMPRESSED.items():
        if re.match(signature, head):
            return iter([(re.sub(r"\.(gz|bz2|xz)$", "", name), decompress(stream))])
    for signature, kind in _CLOSED_TO_US.items():
        if head.startswith(signature):
            raise UnreadableError(f"it is packed as {kind}, and only zip and tar can be opened")
    return None


def _zip_members(name: str, stream: IO[bytes]) -> Members:
    with tempfile.TemporaryFile() as copy:
        if not stream.seekable():  # a zip's index is at its end
            shutil.copyfileobj(stream, copy)
            stream = copy
        with zipfile.ZipFile(stream) as archive:
            for member in archive.infolist():
                if is_locked(member):
                    raise UnreadableError("it is locked with a password")
                if not member.is_dir():
                    with archive.open(member) as content:
                        yield f"{name}/{member_name(member)}", content


def _tar_members(name: str, stream: IO[bytes]) -> Members:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                yield f"{name}/{member.name}", content
