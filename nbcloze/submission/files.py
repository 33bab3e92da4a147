"""A student's folder in `submitted/`, which is only ever read."""

import json
from functools import cached_property
from pathlib import Path

from nbcloze import limits
from nbcloze.course.assignment import Assignment
from nbcloze.errors import UnreadableError
from nbcloze.files import digest
from nbcloze.limits import MEGABYTE

TIMESTAMP = "timestamp.txt"
EXCHANGE_FILES = (
    TIMESTAMP,
    "submission_secret.txt",
)  # nbgrader's exchange needs them beside the page


class Submission:
    def __init__(self, assignment: Assignment, student: str) -> None:
        self.assignment, self.student = assignment, student
        self.folder = assignment.folder("submitted", student)
        self.problem = ""  # why none of it can be read
        self.paths: dict[str, Path] = {}
        self.digests: dict[str, str] = {}
        try:
            self._read()
        except OSError as error:
            self.problem = f"{Path(error.filename).name} cannot be opened ({error.strerror})"
        except UnreadableError as error:
            self.problem = str(error)

    def _read(self) -> None:
        paths = self.assignment.course.files_in(self.folder)
        size = sum(path.stat().st_size for path in paths.values())
        if len(paths) > limits.SUBMISSION_FILES or size > limits.SUBMISSION_MB * MEGABYTE:
            raise UnreadableError(
                f"it is past the limit of {limits.SUBMISSION_MB} MB "
                f"or {limits.SUBMISSION_FILES:,} files"
            )
        self.digests = {name: digest(path) for name, path in paths.items()}
        self.paths = paths

    @cached_property
    def content(self) -> str:
        """A digest of the work, whenever it was handed in."""
        work = {name: each for name, each in self.digests.items() if name not in EXCHANGE_FILES}
        return digest(json.dumps([work, self.problem]).encode())

    @cached_property
    def fingerprint(self) -> str:
        """Equal only if grading would give the same result."""
        parts = [self.assignment.fingerprint, self.digests, self.problem]
        return digest(json.dumps(parts).encode())

    @cached_property
    def timestamp(self) -> str:
        path = self.paths.get(TIMESTAMP)
        return path.read_text("utf-8-sig", "replace")[:100].strip() if path else ""

    @property
    def receipts(self) -> dict[str, Path]:
        return {name: self.paths[name] for name in EXCHANGE_FILES if name in self.paths}
