"""An exception as plain data, with what it says of the grader's own part in it."""

import errno
import linecache
import socket
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from urllib.error import URLError

from nbcloze.kernel.authors import Author, Authors
from nbcloze.kernel.protocol import Failure, Lack
from nbcloze.kernel.spec import TEST_FILE

_LONGEST_CHAIN = 10
_EXHAUSTED = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.EAGAIN)
# Every version of a library raises these alike.
_PLAIN = (LookupError, ArithmeticError, NameError, RecursionError, KeyboardInterrupt)


class NoKeyboardError(EOFError):
    """Code asked for input while it was graded."""


def describe(error: BaseException, authors: Authors) -> Failure:
    failure = Failure(type(error).__name__)
    with suppress(Exception):
        failure.message = str(error)[:1000]
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    for file, line in frames:
        if file == TEST_FILE:
            failure.test_line = line or 0
        elif file in authors.cells:
            failure.cell_line = failure.cell_line or line or 0
            failure.notebook_line = linecache.getline(file, line or 0).strip()[:300]

    writers = [authors.of(file) for file, _ in frames]
    callers = [each for each in writers if each in (Author.MASTER, Author.STUDENT)]
    in_library = bool(callers) and writers[-1] is not callers[-1]
    failure.by_student = callers[-1:] != [Author.MASTER]
    failure.may_be_a_version = _may_be_a_version(error, failure.message, in_library)
    if isinstance(error, NameError):
        failure.undefined_name = str(error.name)
    for each in _causes(error, in_library):
        if lack := _lack(each):
            failure.lack, failure.lacking = lack
            break
    return failure


def _causes(error: BaseException, in_library: bool) -> Iterator[BaseException]:
    """A library wraps the errors that it meets. A student's handler may just have a typo."""
    link: BaseException | None = error
    for _ in range(_LONGEST_CHAIN):
        if link is None:
            return
        yield link
        link = link.__cause__ or (link.__context__ if in_library else None)


def _lack(error: BaseException) -> tuple[Lack, str] | None:
    match error:
        case ModuleNotFoundError(name=str(name)) if "." not in name or name.startswith("google."):
            return Lack.LIBRARY, name
        case NoKeyboardError():
            return Lack.KEYBOARD, ""
        case MemoryError() | OSError(errno=errno.ENOMEM):
            return Lack.MEMORY, ""
        case URLError() | ConnectionError() | socket.gaierror():
            return Lack.NETWORK, ""
        case FileNotFoundError():  # NumPy names the file only in its message
            return Lack.FILE, str(error.filename or str(error).removesuffix(" not found."))
        case PermissionError():
            return (Lack.OUTSIDE if error.filename else Lack.PERMISSION), ""
        case OSError(errno=errno.EROFS | errno.EXDEV):  # how older systems' sandboxes refuse
            return Lack.OUTSIDE, ""
        case OSError(errno=errno.EFBIG):
            return Lack.FILE_SIZE, ""
        case OSError() if error.errno in _EXHAUSTED:
            return Lack.ROOM, ""
        case OSError() | RuntimeError() if _mentions(error, "directory") and _mentions(
            error, "exist"
        ):
            return Lack.OUTSIDE, ""  # how pandas and torch refuse to save
        case AssertionError() | RuntimeError() if "torch" in sys.modules:
            return (Lack.GPU, "") if _mentions(error, "CUDA", "NVIDIA", "mps") else None
    return None


def _mentions(error: BaseException, *words: str) -> bool:
    texts = [each for each in error.args if isinstance(each, str)]
    return any(word in text for word in words for text in texts)


def _may_be_a_version(error: BaseException, message: str, in_library: bool) -> bool:
    """Whether the same code could run under another Python, or another release of a library."""
    match error:
        case ImportError() | SyntaxError():
            return True
        case AttributeError(obj=owner) if not in_library:
            kind = type(owner)
            return issubclass(kind, ModuleType) or kind.__module__ not in ("builtins", "__main__")
        case TypeError() if not in_library:
            return "argument" in message or "scalar" in message
    return in_library and not isinstance(error, _PLAIN)
