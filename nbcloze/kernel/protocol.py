"""What the grader asks of our own kernel, and what it answers.

The grader sends a `Message` as one line of JSON. The kernel sends lines of a request's number, a
kind and JSON: any of Jupyter's output messages, and then a reply. Student code can forge these, so
what does not fit is dropped. A line also starts with a newline, in case the last was cut short.
"""

import json
from contextlib import suppress
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from nbcloze.kernel.expect import Expectation

REPLY = "execute_reply"
Site = tuple[int, int]  # a test cell's index, and a place where it or a helper compares values


class _Request(Struct, frozen=True, kw_only=True, tag=True, omit_defaults=True):
    pins: tuple[str, ...] = ()  # functions that this cell defines, and that tests call


class Prepare(_Request, frozen=True):
    """The first step, before any student code has run."""

    imports: tuple[str, ...] = ()  # library functions that tests call
    given_files: tuple[str, ...] = ()  # that hold the master's code


class RunCell(_Request, frozen=True):
    """Run the step's code as Jupyter would."""

    by_master: bool = False
    draw: bool = True  # whether to render figures
    relocate: bool = False  # lead its paths to the files that are here
    canonical_step: int | None = None  # its place in the program, if the text is canonical


class RunTest(_Request, frozen=True):
    """Run one piece of a test: a run of its visible statements, or of its hidden ones."""

    compiled: bytes
    cell: int | None = None  # its index in the master
    history: str | None = None  # on the first piece, the cell's text for `In`
    private: tuple[str, ...] | None = None  # on a hidden piece, the names to keep from the notebook
    is_key: bool = False  # this is the master's own run
    rebound: tuple[str, ...] = ()  # pinned functions that the master's run showed to be mocked
    timed: bool = False  # it reads the clock
    source: str = ""  # if it asks `inspect` for its own
    keep_figures: bool = False  # for the next piece


class Finish(_Request, frozen=True):
    """The last step, after every test."""

    list_modules: bool = False


class Park(_Request, frozen=True):
    """Run no more steps, and wait for `Branch` and `Reap`. A kernel may refuse."""


class Branch(_Request, frozen=True):
    """Fork. The fork takes its requests from the socket that comes with this one."""


class Resume(_Request, frozen=True):
    """The first request to a fork: its scratch folder is now as its parent left it."""


class Reap(_Request, frozen=True):
    """Answer once no process that descends from this one is left."""


Request = Prepare | RunCell | RunTest | Finish | Park | Branch | Resume | Reap


class Message(Struct):
    """One request, as it travels."""

    number: int
    request: Request
    code: str = ""


class Lack(StrEnum):
    """Something that code had on the student's machine, and may not have here."""

    LIBRARY = "library"
    FILE = "file"
    OUTSIDE = "outside"  # a file or folder that the sandbox keeps closed
    NETWORK = "network"
    KEYBOARD = "keyboard"
    GPU = "gpu"
    PERMISSION = "permission"
    MEMORY = "memory"
    FILE_SIZE = "file size"
    ROOM = "room"  # on the machine itself


class Failure(Struct, omit_defaults=True):
    """An exception."""

    type: str
    message: str = ""
    test_line: int = 0
    cell_line: int = 0  # in the outermost cell of its traceback
    notebook_line: str = ""  # the text of the innermost
    by_student: bool = False  # it came from the student's code, or from what that called
    may_be_a_version: bool = False  # the code could run under another Python or library
    undefined_name: str = ""
    lack: Lack | None = None
    lacking: str = ""  # the library's or file's name


class SentValue(Struct, omit_defaults=True):
    """What one call of `expect` found: a value, or why there is none."""

    site: int
    value: Any = UNSET
    unsendable: str = ""
    error: Failure | None = None
    wanted: Expectation | None = None  # in the master's run


class Reply(Struct, omit_defaults=True):
    """What a step did, besides its outputs."""

    error: Failure | None = None
    lacks_a_program: bool = False  # a shell command could not be run
    text_read: int | None = None  # the earliest step whose canonical text has been read
    finished: bool = False  # a test did, or a request that is no step was carried out
    signal: int = 0  # to `Reap`: what ended the branch
    # To `RunTest`
    checks: list[SentValue] = []
    last: float | bool | None = None  # the value that it ended in, as points or as a pass
    last_is_plain: bool = False  # nbgrader too would read that as a score
    complaint: str = ""  # what the test itself wrote to stderr
    pried: bool = False  # student code looked at its frames
    has_suspects: bool = False  # it compared objects with operators of their own
    starved: bool = False  # it reads the clock, and failed while it waited for a core
    rebound: list[str] = []
    # To `Finish`
    liars: list[Site] | None = None  # where tests compared an object that matches everything
    modules: list[str] = []

    @property
    def errors(self) -> list[Failure]:
        """That it raised, and that its checks did."""
        return [each for each in (self.error, *(c.error for c in self.checks)) if each]


def encode_message(message: Message) -> bytes:
    return json.dumps(msgspec.to_builtins(message)).encode() + b"\n"


def decode_message(line: bytes) -> Message:
    return msgspec.convert(json.loads(line), Message)


def encode_line(number: int, kind: str, content: Any) -> bytes:
    return f"\n{number} {kind} {json.dumps(content, default=str)}\n".encode()


def encode_reply(reply: Reply, *, ok: bool) -> dict[str, Any]:
    return {"status": "ok" if ok else "error", "nbcloze": msgspec.to_builtins(reply)}


def decode_reply(data: Any) -> Reply:
    with suppress(ValueError, TypeError, RecursionError):
        return msgspec.convert(data, Reply)
    return Reply()
