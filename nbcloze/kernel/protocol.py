"""What the grader asks of our own kernel, and what it answers.

A request travels in the metadata of an ordinary execute request, and the reply in its answer, both
under "nbcloze". Student code can forge a reply, so one that does not fit these types is dropped.
"""

import json
from contextlib import suppress
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from nbcloze.kernel.expect import Expectation

Site = tuple[int, int]  # a test cell's index, and a place where it or a helper compares values


class _Request(Struct, frozen=True, kw_only=True, tag=True, omit_defaults=True):
    draw: bool = True  # whether to render figures
    pins: tuple[str, ...] = ()  # functions that this cell defines, and that tests call


class Prepare(_Request, frozen=True):
    """The first step, before any student code has run."""

    imports: tuple[str, ...] = ()  # library functions that tests call
    given_files: tuple[str, ...] = ()  # that hold the master's code


class RunCell(_Request, frozen=True):
    """Run the step's code as Jupyter would."""

    by_master: bool = False
    relocate: bool = False  # lead its paths to the files that are here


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


Request = Prepare | RunCell | RunTest | Finish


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
    # To `RunTest`
    finished: bool = False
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


def encode_request(request: Request) -> Any:
    return msgspec.to_builtins(request)


def decode_request(data: Any) -> Request:
    request: Request = msgspec.convert(data, Request)
    return request


def encode_reply(reply: Reply) -> str:
    """As text, since Jupyter's own JSON has no NaN."""
    return json.dumps(msgspec.to_builtins(reply))


def decode_reply(text: Any) -> Reply:
    with suppress(ValueError, TypeError, RecursionError):
        return msgspec.convert(json.loads(text), Reply)
    return Reply()
