"""Where a command may write a file that the user names: never on the course's own records."""

import glob
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from nbcloze.course.folder import Course, Stage
from nbcloze.course.settings import CONFIG_FILE
from nbcloze.errors import NbclozeError

_OF_ASSIGNMENTS: tuple[Stage, ...] = ("source", "release")
_OF_STUDENTS: tuple[Stage, ...] = ("submitted", "autograded", "feedback", "attempts")
_ANY = "<any>"


def check_target(
    course: Course, target: Path, *, option: str = "--to", roster: Path | None = None
) -> None:
    """Refuse a `target` that is a folder, a record of the course, or the `roster` being read."""
    if target.is_dir():
        raise NbclozeError(f"{target} is a folder. Give {option} the name of a file.")
    database = course.root / course.directory.db_url.removeprefix("sqlite:///")
    database = database.with_name(database.name.partition("?")[0])  # without the URL's options
    settings = (course.root / CONFIG_FILE).with_suffix("")
    folders = {
        f"{stage}/": folder_patterns(course, stage) for stage in (*_OF_ASSIGNMENTS, *_OF_STUDENTS)
    }
    protected = {
        "the gradebook": [f"{_pattern(database)}*"],  # with its journal and its backups
        "the settings": [_pattern(settings.with_suffix(kind)) for kind in (".py", ".json")],
        "the roster": [_pattern(roster)] if roster else [],
        "the course's own files": [f"{_pattern(course.root / '.nbcloze')}/*"],
        **{f"a file in {n}": [f"{each}/*" for each in own] for n, own in folders.items()},
        # A master can be a link to anywhere, and a header can lie anywhere.
        "a notebook": ["*.ipynb"],
    }
    for what, patterns in protected.items():
        if matches(target, patterns):
            raise NbclozeError(f"{target} would be written over {what}. Change {option}.")


def folder_patterns(course: Course, stage: Stage) -> list[str]:
    """For each of a step's folders, wherever the course's layout or a link puts it."""
    student = "." if stage in _OF_ASSIGNMENTS else _ANY
    names = (_ANY, *course.assignment_names())
    return [_pattern(course.folder(stage, name, student)).replace(_ANY, "*") for name in names]


def matches(path: Path, patterns: Iterable[str]) -> bool:
    """In any letter case, since some file systems ignore it."""
    spellings = {str(path.resolve()).lower(), str(path.absolute()).lower()}
    return any(fnmatch(each, pattern.lower()) for pattern in patterns for each in spellings)


def _pattern(path: Path) -> str:
    return glob.escape(str(path.resolve()))
