"""A course folder: its settings, its layout and its gradebook."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import Execute
from traitlets import TraitError
from traitlets.config import Config

from nbcloze.course.deadlines_and_penalties import Calendar
from nbcloze.course.format_1 import convert_result
from nbcloze.course.settings import CONFIG_FILE, Sandbox, load_config, read_settings
from nbcloze.errors import NbclozeError
from nbcloze.execution.local import ExecutorSettings
from nbcloze.gradebook.database import Gradebook
from nbcloze.gradebook.migration import Format1Result
from nbcloze.results import SubmissionResult
from nbcloze.sandbox.policy import Policy
from nbcloze.submission.files import Submission, ignoring, list_files

Stage = Literal["source", "release", "submitted", "autograded", "feedback", "attempts"]

_STAGES: tuple[Stage, ...] = (
    "source",
    "release",
    "submitted",
    "autograded",
    "feedback",
    "attempts",
)


class Course:
    """A course folder, opened with its settings."""

    def __init__(self, directory: CourseDirectory, config: Config) -> None:
        self.directory, self.config = directory, config
        self.root = Path(directory.root)
        self.sandbox = read_settings(Sandbox, config)
        self.calendar = Calendar(config)
        self.is_ignored = ignoring(directory.ignore)
        self._lock = FileLock(self.root / ".nbcloze" / "lock")

    @classmethod
    def open(cls, start: Path) -> Self:
        """The course that `start` is in."""
        start = start.resolve()
        root = next((f for f in (start, *start.parents) if (f / CONFIG_FILE).is_file()), start)
        config = load_config(root)
        config.CourseDirectory.root = str(root / config.CourseDirectory.get("root", ""))
        try:
            course = cls(CourseDirectory(config=config), config)
        except TraitError as error:
            raise NbclozeError(f"{CONFIG_FILE}: {error}") from None
        if not (root / CONFIG_FILE).is_file() and not course.assignment_names():
            raise NbclozeError(f"{start} is not a course. Go to one, or run `nbcloze init DIR`.")
        if strangers := course.calendar.due.keys() - set(course.assignment_names()):
            raise NbclozeError(f"{CONFIG_FILE}: c.Deadlines.due names no assignment: {strangers}.")
        return course

    @property
    def name(self) -> str:
        return str(self.directory.course_id or self.root.name)

    @cached_property
    def gradebook(self) -> Gradebook:
        return Gradebook(self.directory.db_url, self.directory.course_id, self._from_format_1)

    def _from_format_1(self, old: Format1Result, assignment: str, student: str) -> SubmissionResult:
        submission = Submission(self.folder("submitted", assignment, student), "", self.is_ignored)
        return convert_result(old, submission, self.folder("autograded", assignment, student))

    def folder(self, stage: Stage, assignment: str, student: str = ".") -> Path:
        name = getattr(self.directory, f"{stage}_directory", stage)
        return Path(self.directory.format_path(name, student, assignment))

    def assignment_names(self) -> list[str]:
        names = _candidates(lambda name: self.folder("source", name))
        return [name for name in names if _may_hold_notebooks(self.folder("source", name))]

    def submitters(self, assignment: str) -> list[str]:
        students = _candidates(lambda student: self.folder("submitted", assignment, student))
        return [student for student in students if self.has_submitted(assignment, student)]

    def has_submitted(self, assignment: str, student: str) -> bool:
        if student in self.excluded:
            return False
        try:
            return self.folder("submitted", assignment, student).is_dir()
        except PermissionError:
            return True  # they are then held with the cause, and not taken for absent

    @cached_property
    def excluded(self) -> set[str]:
        return set(self.directory.student_id_exclude.split(","))

    def files_in(self, folder: Path, *, trusted: bool = False) -> dict[str, Path]:
        return list_files(folder, self.is_ignored, trusted=trusted)

    @cached_property
    def executor_settings(self) -> ExecutorSettings:
        sandbox = self.sandbox
        seconds = Execute(config=self.config).timeout
        limits = sandbox.limits(seconds if seconds and seconds > 0 else None)
        readable = [self.root / Path(folder).expanduser() for folder in sandbox.readable]
        for folder in readable:
            if not folder.exists():
                raise NbclozeError(f"{CONFIG_FILE}: c.Sandbox.readable names {folder}: not found.")
        policy = Policy(tuple(map(str, readable)), self._secrets(), sandbox.network)
        confined = sandbox.enabled
        return ExecutorSettings(limits, policy if confined else None, sandbox.environment, confined)

    def _secrets(self) -> tuple[str, ...]:
        # Each is named, since a step's folder may lie outside the root, or be a link out of it.
        places = [self.root, Path.home(), Path(self.directory.db_url.removeprefix("sqlite:///"))]
        places += [Path(str(self.folder(s, "\0", "\0")).partition("\0")[0]) for s in _STAGES]
        sources = [self.folder("source", name) for name in self.assignment_names()]
        places += [master for source in sources for master in source.glob("*.ipynb")]
        places += [source / ".ipynb_checkpoints" for source in sources]
        return tuple(str(self.root / place) for place in places)

    @contextmanager
    def locked(self, waiting: Callable[[str], None] = lambda message: None) -> Iterator[None]:
        """One writer at a time. The system frees the lock of a process that dies."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            waiting("Another command is at work in this course. Waiting for it to finish.")
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()


def _candidates(place: Callable[[str], Path]) -> list[str]:
    """The names for which `place` could exist, wherever the course's layout puts the name."""
    before, _, after = str(place("\0")).partition("\0")
    parent, _, prefix = before.rpartition(os.sep)
    suffix = after.partition(os.sep)[0]
    try:
        entries = [entry.name for entry in Path(parent).iterdir()]  # a glob would hide errors
    except (FileNotFoundError, NotADirectoryError):
        return []
    pattern = re.compile(f"{re.escape(prefix)}([^.].*){re.escape(suffix)}")
    return sorted(found[1] for entry in entries if (found := pattern.fullmatch(entry)))


def _may_hold_notebooks(folder: Path) -> bool:
    try:
        return any(path.suffix == ".ipynb" for path in folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return False
    except PermissionError:
        return True  # opening the assignment will report it
