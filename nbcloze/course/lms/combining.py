"""Notebooks that were uploaded one after another make one submission."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from rapidfuzz import fuzz

from nbcloze.course.lms.attempts import Attempt
from nbcloze.course.lms.download import Entry
from nbcloze.errors import UnreadableError
from nbcloze.notebooks.python import squeeze
from nbcloze.notebooks.reading import check_size, read_submission
from nbcloze.records.archives import DAMAGE
from nbcloze.records.assignment import Assignment
from nbcloze.records.hand_in import RECEIPTS

Files = Mapping[str, Entry]


class Combiner:
    """Adds to an attempt the earlier files that it does not replace."""

    def __init__(self, assignment: Assignment) -> None:
        self._masters = assignment.notebooks

    def with_earlier(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        """One sender's attempts, the latest last. That one is made whole."""
        *earlier, latest = attempts
        for attempt in reversed(earlier):
            # A data file or a report can be uploaded on its own.
            is_addition = not any(map(_is_notebook_or_zip, attempt.files))
            wanted = attempt.files if is_addition else self._not_replaced(attempt.files, latest)
            added = _free(wanted, latest.files)
            labels = [label for label in attempt.labels if label.file in added]
            latest = replace(latest, files=added | latest.files, labels=latest.labels + labels)
        return [*earlier, latest]

    def with_stored(self, attempt: Attempt, stored: Files) -> Attempt:
        """`stored` are the files of the submission that the attempt is to replace."""
        added = _free(self._not_replaced(stored, attempt), attempt.files)
        return replace(attempt, files=added | attempt.files)

    def _not_replaced(self, earlier: Files, later: Attempt) -> Files:
        """Each notebook that `later` lacks, with the files that came beside it."""
        lacking = set(self._masters)
        for name, entry in later.files.items():
            lacking -= self._stands_for(name, entry)
        needed = {name for name, e in earlier.items() if lacking & self._stands_for(name, e)}
        if not needed:
            return {}
        return {n: e for n, e in earlier.items() if n in needed or not _is_notebook_or_zip(n)}

    def _stands_for(self, name: str, entry: Entry) -> set[str]:
        """The masters that a file may answer. A zip may hold them all."""
        if not _is_notebook_or_zip(name):
            return set()
        if len(self._masters) == 1 or name.lower().endswith(".zip"):
            return set(self._masters)
        cells, stem = _cells_of(entry), PurePosixPath(name).stem.casefold()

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


def _is_notebook_or_zip(name: str) -> bool:
    return ".ipynb" in name.lower() or name.lower().endswith(".zip")


def _free(files: Files, taken: Files) -> dict[str, Entry]:
    """Those whose place no file or folder in `taken` has."""
    tops = {name.partition("/")[0].casefold() for name in (*taken, *RECEIPTS)}
    return {name: e for name, e in files.items() if name.partition("/")[0].casefold() not in tops}


def _cells_of(entry: Entry) -> set[str]:
    with suppress(UnreadableError, *DAMAGE, OSError), entry.open() as file:
        check_size(entry.size)
        return _cells(file.read())
    return set()


def _cells(notebook: bytes) -> set[str]:
    with suppress(UnreadableError):
        return {squeeze(cell.source) for cell in read_submission(notebook).cells}
    return set()
