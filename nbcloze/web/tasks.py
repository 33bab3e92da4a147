"""Running a long command of the command line for a page, which then follows its log.

A task is a process of its own, so it slows no page, takes the course's lock as any command does,
and outlives a reload or the server. The last of each kind is kept for each assignment.
"""

import os
import re
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum, auto
from pathlib import Path

import msgspec
import psutil
from filelock import FileLock

from nbcloze.commands.task_log import IS_TASK, LogLine, read_log
from nbcloze.course.assignment import Assignment
from nbcloze.errors import NbclozeError
from nbcloze.files import remove_tree, write_whole
from nbcloze.gradebook.tables import now

_FOLDER = ".nbcloze-tasks"  # not in .nbcloze/, where no export may be written
_UNCLAIMED_SECONDS = 24 * 60 * 60
_FINISHED_CODES = (0, 3)  # the second says that something needs attention


class Kind(StrEnum):
    """A step of the week, named as its command is."""

    COLLECT = auto()
    GRADE = auto()
    PUBLISH = auto()
    EXPORT = auto()
    COPIES = auto()


@dataclass(frozen=True)
class Started:
    """Who started a task, with which choices, and its process."""

    id: str
    by: str
    at: datetime
    choices: Mapping[str, str]  # as in its form
    pid: int

    def process(self) -> psutil.Process | None:
        """None once it has ended. Another process may have its pid by then, but not its id."""
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if self.id in process.cmdline():
                return process
        return None


@dataclass(frozen=True)
class Task:
    """A task as it stands now."""

    kind: Kind
    started: Started
    is_running: bool
    log: Sequence[LogLine]
    files: Mapping[str, Path]  # that it has finished writing, by name

    @property
    def messages(self) -> list[LogLine]:
        return [line for line in self.log if line.text and not line.total]

    @property
    def progress(self) -> LogLine | None:
        return next((line for line in reversed(self.log) if line.total), None)

    @property
    def has_finished(self) -> bool:
        return any(line.exit_code in _FINISHED_CODES for line in self.log)

    @property
    def was_cut_short(self) -> bool:
        has_error = any(line.style == "red" for line in self.log)
        return not (self.is_running or self.has_finished or has_error)


class Tasks:
    """One assignment's tasks, and the uploads that wait for them."""

    def __init__(self, assignment: Assignment) -> None:
        self._top = assignment.course.root / _FOLDER
        self._folder = self._top / assignment.name
        self._uploads = self._folder / "uploads"

    def output(self, kind: Kind) -> Path:
        """The folder for the files that it writes."""
        return self._folder / kind / "output"

    def last(self, kind: Kind) -> Task | None:
        try:
            record = (self._folder / kind / "started.json").read_bytes()
            started = msgspec.json.decode(record, type=Started)
            is_running = bool(started.process())  # first, so that an ended task's log is whole
            log = [self._shortened(line) for line in read_log(self._folder / kind / "log")]
        except FileNotFoundError:
            return None
        task = Task(kind, started, is_running, log, {})
        if not task.has_finished:
            return task
        files = {path.name: path for path in sorted(self.output(kind).glob("*"))}
        return replace(task, is_running=False, files=files)

    def running(self) -> Task | None:
        return next((task for kind in Kind if (task := self.last(kind)) and task.is_running), None)

    def keep_upload(self, upload: Path) -> str:
        """Returns the ticket by which a task claims it."""
        self._prepare()
        for old in self._uploads.iterdir():
            if time.time() - old.stat().st_mtime > _UNCLAIMED_SECONDS:
                remove_tree(old)
        folder = self._uploads / secrets.token_hex(8)
        folder.mkdir()
        upload.rename(folder / upload.name)
        return folder.name

    def upload(self, ticket: str) -> Path:
        for file in self._uploads.glob("*/*"):
            if file.parent.name == ticket:
                return file
        raise NbclozeError("That upload is gone. Choose the file again.")

    def start(
        self,
        kind: Kind,
        options: Sequence[str],
        *,
        by: str,
        choices: Mapping[str, str],
        cwd: Path,
        uploads: Sequence[Path] = (),
    ) -> Started:
        """The `uploads` are removed when it ends."""
        self._prepare()
        folder, task_id = self._folder / kind, secrets.token_hex(8)
        with FileLock(self._folder / "lock"):
            if busy := self.running():
                raise NbclozeError(
                    f"`nbcloze {busy.kind}`, which {busy.started.by} started, is still running."
                )
            remove_tree(folder)
            folder.mkdir()
            # -P keeps the course's files from being imported. -X only labels the process.
            command = [sys.executable, "-P", "-X", task_id, "-m", "nbcloze.cli.task", kind]
            with (folder / "log").open("ab") as log:
                process = subprocess.Popen(
                    [*command, *options],
                    cwd=cwd,
                    env=os.environ | {IS_TASK: "1"},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            started = Started(task_id, by, now(), choices, process.pid)
            write_whole(folder / "started.json", msgspec.json.encode(started))
        threading.Thread(target=_clear_up, args=(process, uploads), daemon=True).start()
        return started

    def stop(self, kind: Kind) -> None:
        """As Ctrl-C does."""
        task = self.last(kind)
        if task and (process := task.started.process()):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT)

    def _prepare(self) -> None:
        self._uploads.mkdir(parents=True, exist_ok=True)
        (self._top / ".gitignore").write_text("*\n")  # it holds grades

    def _shortened(self, line: LogLine) -> LogLine:
        """An upload is known to its sender by its name alone."""
        folder = re.escape(f"{self._uploads}{os.sep}")
        return replace(line, text=re.sub(rf"{folder}\w+/?", "", line.text))


def _clear_up(process: "subprocess.Popen[bytes]", uploads: Sequence[Path]) -> None:
    process.wait()
    for file in uploads:
        remove_tree(file.parent)
