"""Signs that a student's real work is in a file that is not graded, such as a script."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath
from typing import IO

from nbcloze import limits
from nbcloze.analysis.imports import find_imports
from nbcloze.analysis.names import bound_names
from nbcloze.errors import UnreadableError
from nbcloze.limits import MEGABYTE
from nbcloze.master.model import Master
from nbcloze.master.solutions import code_lines
from nbcloze.results import Hold, HoldKind
from nbcloze.submission.contents import NOTEBOOK_NAME, Contents
from nbcloze.submission.rebuilding import RebuiltNotebook
from nbcloze.submission.similarity import is_untouched
from nbcloze.submission.unpacking import SCRIPT_SUFFIXES, unpacked

BACKUP_NAME = re.compile(r"(?<![a-z])(old|backup|bak|draft|checkpoint)(?![a-z])", re.IGNORECASE)

_DOCUMENT = re.compile(r"\.(pdf|docx?|odt|rtf|pages|txt)(/|$)", re.IGNORECASE)
_LONG_STRING = re.compile(r'""".*?(?:"""|\Z)', re.DOTALL)


class OtherFiles:
    """Searches a student's other files for answers to one master."""

    def __init__(
        self, contents: Contents, graded: Collection[str], master: Master, work: RebuiltNotebook
    ) -> None:
        """`graded` names the student's notebooks that are graded, for any master."""
        self._contents, self._graded, self._master = contents, graded, master
        cells = [cell for name in graded for cell in contents.notebooks[name].cells]
        self._sources = [cell.source for cell in cells if cell.kind == "code"]
        self._code = "\n".join(self._sources)
        self._known_lines = {line for cell in cells for line in _script_lines(cell.source)}
        self._given = {PurePosixPath(name).name for name in contents.given}
        untouched = [slot for slot in master.answers if is_untouched(work.source_of(slot), slot)]
        self._is_starter = bool(untouched) and untouched == master.answers
        self._lacks_prose = any(slot.kind != "code" for slot in untouched)

    def doubt(self) -> Hold | None:
        for name, path in self._contents.paths.items():
            if name in self._graded or self._is_data(name):
                continue
            try:
                members = unpacked(name, path, most_mb=limits.SUBMISSION_MB)
                for inner, stream in islice(members, limits.SUBMISSION_FILES):
                    if inner == name and path.suffix.lower() == ".zip":
                        raise UnreadableError("it is not a zip file")
                    if self._may_hold_answers(inner, stream):
                        shown = name if _DOCUMENT.search(name) else inner
                        return Hold(HoldKind.OTHER_FILE, (shown,))
            except UnreadableError:
                return _unopened(name)
        return None

    @cached_property
    def _imported(self) -> set[str]:
        """The words in the names of the modules that the student's code imports or runs."""
        # Line by line too, for cells that are broken or under a cell magic.
        lines = [line.strip() for line in self._code.split("\n")]
        names = [each.path for code in self._sources + lines for each in find_imports(code)]
        names += [line for line in lines if "%run" in line]
        return set(re.findall(r"\w+", " ".join(names)))

    def _is_data(self, name: str) -> bool:
        """Whether it came with the assignment, is clutter, or is used by the student's code."""
        is_ignored = self._contents.submission.is_ignored
        path = PurePosixPath(name)
        is_module = path.suffix == ".py" and {path.stem, path.parent.name} & self._imported
        is_clutter = any(part.startswith(".") or is_ignored(part) for part in path.parts)
        is_named = re.search(rf"(?<![\w.-]){re.escape(path.name)}", self._code) and path.suffix
        return bool(is_module or is_clutter or is_named or self._given.intersection(path.parts))

    def _may_hold_answers(self, name: str, stream: IO[bytes]) -> bool:
        if name in self._graded or self._is_data(name):
            return False
        if notebook := self._contents.notebooks.get(name):
            code = "\n".join(cell.source for cell in notebook.cells if cell.kind == "code")
            return self._has_other_answers(name, code)
        if self._is_starter or (self._lacks_prose and _DOCUMENT.search(name)):
            return True
        if PurePosixPath(name).suffix.lower() in SCRIPT_SUFFIXES:
            return self._has_other_answers(name, stream.read(MEGABYTE).decode(errors="replace"))
        # One that is damaged, or in an archive that is not unpacked for grading.
        is_notebook = bool(NOTEBOOK_NAME.fullmatch(name))
        return is_notebook and not BACKUP_NAME.search(name)

    def _has_other_answers(self, name: str, code: str) -> bool:
        """Whether it defines what an answer should, and is more than an export of the notebook."""
        if not _script_lines(code) - self._known_lines:
            return False
        if self._is_starter:
            return True
        if BACKUP_NAME.search(name):
            return False
        if not self._master.is_python:
            return not _DOCUMENT.search(name)
        answers = (slot.solved for slot in self._master.answers if slot.kind == "code")
        return any(bound_names(answer) & _defined_in(code) for answer in answers)


def _unopened(name: str) -> Hold:
    return Hold(HoldKind.UNREADABLE_ARCHIVE, (name,))


def _script_lines(code: str) -> set[str]:
    """Without what an export makes of Markdown and of magics."""
    return {line for line in code_lines(_LONG_STRING.sub("", code)) if "get_ipython()" not in line}


def _defined_in(code: str) -> set[str]:
    """By their look, since a script may not parse. What it imports says nothing."""
    heads = re.findall(r"(?m)^[ \t]*+(?:(?:def|class) +(\w+)|([\w, ]++)=(?!=))", code)
    return {name for head in heads for name in re.findall(r"\w+", " ".join(head))}
