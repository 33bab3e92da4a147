"""A student's folder of files, which is only ever read."""

import fnmatch
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from nbgrader.coursedir import CourseDirectory

from nbcloze import limits
from nbcloze.errors import UnreadableError
from nbcloze.files import digest
from nbcloze.limits import MEGABYTE

TIMESTAMP = "timestamp.txt"
EXCHANGE_FILES = (TIMESTAMP, "submission_secret.txt")  # nbgrader needs them beside the page

_CLUTTER = ("__MACOSX", "._*", ".DS_Store", "Thumbs.db", ".git", ".venv")

IsIgnored = Callable[[str], bool]  # whether a file or folder of this name is no one's work


def ignoring(patterns: Iterable[str]) -> IsIgnored:
    pattern = re.compile("|".join(map(fnmatch.translate, (*patterns, *_CLUTTER))))
    return lambda name: bool(pattern.match(name))


_USUAL = ignoring(CourseDirectory.ignore.default())


class Submission:
    """What one student handed in for one assignment."""

    def __init__(self, folder: Path, student: str = "", is_ignored: IsIgnored = _USUAL) -> None:
        self.folder, self.student, self.is_ignored = folder, student, is_ignored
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
        paths = list_files(self.folder, self.is_ignored)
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
        return content_digest(self.digests)

    @cached_property
    def timestamp(self) -> str:
        path = self.paths.get(TIMESTAMP)
        return path.read_text("utf-8-sig", "replace")[:100].strip() if path else ""

    @property
    def exchange_files(self) -> dict[str, Path]:
        return {name: self.paths[name] for name in EXCHANGE_FILES if name in self.paths}


def content_digest(digests: Mapping[str, str]) -> str:
    """One digest for the work in these files, whenever it was handed in."""
    work = sorted(pair for pair in digests.items() if pair[0] not in EXCHANGE_FILES)
    return digest(json.dumps(work).encode())


def list_files(
    folder: Path, is_ignored: IsIgnored = _USUAL, *, trusted: bool = False
) -> dict[str, Path]:
    """By relative name. A student's link could point at the solutions, so it is left out."""
    if folder.is_symlink() and not trusted:
        return {}
    found, pending = {}, [(folder, "")]
    while pending:
        place, prefix = pending.pop()
        with os.scandir(place) as entries:
            for entry in (entry for entry in entries if not is_ignored(entry.name)):
                if entry.is_dir(follow_symlinks=trusted):
                    pending.append((Path(entry), f"{prefix}{entry.name}/"))
                elif entry.is_file(follow_symlinks=trusted):
                    found[prefix + entry.name] = Path(entry)
    return dict(sorted(found.items()))
