"""Notebooks that were uploaded one after another make one submission."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice, starmap
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZipFile

from rapidfuzz import fuzz

from nbcloze import limits
from nbcloze.analysis.prose import text_key
from nbcloze.course.assignment import Assignment
from nbcloze.errors import UnreadableError
from nbcloze.lms.downloads.attempts import Attempt
from nbcloze.lms.downloads.files import Entry
from nbcloze.master.notebook_file import check_size
from nbcloze.submission.archives import DAMAGE, member_fault
from nbcloze.submission.files import EXCHANGE_FILES
from nbcloze.submission.parsing import parse_notebook

Files = Mapping[str, Entry]


class Combiner:
    """A helper that adds to an attempt the earlier files that it does not replace."""

    def __init__(self, assignment: Assignment) -> None:
        self._masters = assignment.notebooks
        self._is_ignored = assignment.course.is_ignored
        self._answered_by = cache(self._find_masters)

    def with_earlier(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        """One sender's attempts, the latest last. That one is made whole."""
        *earlier, latest = attempts
        for attempt in reversed(earlier):
            # A data file or a report can be uploaded on its own.
            is_addition = not any(self._answered_by(*each) for each in attempt.files.items())
            wanted = attempt.files if is_addition else self._not_replaced(attempt.files, latest)
            labels = [label for label in attempt.labels if label.file in wanted]
            files = self._joined(wanted, latest.files)
            latest = replace(latest, files=files, labels=latest.labels + labels)
        return [*earlier, latest]

    def with_stored(self, attempt: Attempt, stored: Files) -> Attempt:
        """`stored` are the files of the submission that the attempt is to replace."""
        wanted = self._not_replaced(stored, attempt)
        return replace(attempt, files=self._joined(wanted, attempt.files))

    def _not_replaced(self, earlier: Files, later: Attempt) -> Files:
        """Each notebook that `later` lacks, with the files that came beside it."""
        lacking = set(self._masters).difference(*starmap(self._answered_by, later.files.items()))
        if not lacking:
            return {}
        answered = {name: self._answered_by(name, entry) for name, entry in earlier.items()}
        if not any(lacking & masters for masters in answered.values()):
            return {}
        return {n: e for n, e in earlier.items() if lacking & answered[n] or not answered[n]}

    def _joined(self, earlier: Files, later: Files) -> dict[str, Entry]:
        """Of two files with one name the later counts, unless they are different notebooks."""
        taken = {_top(name) for name in (*later, *EXCHANGE_FILES)}
        files = dict(later)
        for name, entry in earlier.items():
            if _top(name) in taken and not self._answered_by(name, entry):
                continue
            while _top(name) in taken or name in files:
                name = f"earlier-{name}"
            files[name] = entry
        return files

    def _find_masters(self, name: str, entry: Entry) -> set[str]:
        """Those that a file may answer."""
        if not name.lower().endswith(".zip"):
            return self._of_file(name, entry.size, entry.open)
        with suppress(*DAMAGE, OSError), entry.open() as file, ZipFile(file) as archive:
            members = [each for each in archive.infolist() if not member_fault(each)]
            own = [m for m in members if not any(map(self._is_ignored, m.filename.split("/")))]
            found = (self._of_file(m.filename, m.file_size, partial(archive.open, m)) for m in own)
            return set[str]().union(*islice(filter(None, found), limits.SUBMISSION_NOTEBOOKS))
        return set(self._masters)  # grading will report it, and not use older work in its place

    def _of_file(self, name: str, size: int, open_: Callable[[], IO[bytes]]) -> set[str]:
        stem = PurePosixPath(name).stem.casefold()
        if name.lower().endswith(".py"):  # it may be a notebook that was saved as a script
            return {master for master in self._masters if master.casefold() in stem}
        if ".ipynb" not in name.lower():
            return set()
        if len(self._masters) == 1:
            return set(self._masters)
        cells: set[str] = set()
        with suppress(UnreadableError, *DAMAGE, OSError), open_() as file:
            check_size(size)
            cells = _cells(file.read())

        def likeness(master: str) -> tuple[int, float]:
            return len(cells & self._own_cells[master]), fuzz.ratio(master.casefold(), stem)

        return {max(self._masters, key=likeness)}

    @cached_property
    def _own_cells(self) -> dict[str, set[str]]:
        """By master, the cells that no other master has."""
        cells = {name: _cells(path.read_bytes()) for name, path in self._masters.items()}
        return {
            name: own.difference(*(cells[other] for other in cells if other != name))
            for name, own in cells.items()
        }


def _top(name: str) -> str:
    return name.partition("/")[0].casefold()


def _cells(notebook: bytes) -> set[str]:
    with suppress(UnreadableError):
        return {text_key(cell.source) for cell in parse_notebook(notebook).cells}
    return set()
