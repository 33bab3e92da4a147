"""The notebooks in a student's folder, loose or zipped. Zips are read as streams."""

import io
import re
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import nbformat

from nbcloze import limits
from nbcloze.errors import UnreadableError
from nbcloze.execution.interface import File
from nbcloze.limits import MEGABYTE
from nbcloze.master.notebook_file import check_size
from nbcloze.master.preprocessors import Preprocessing, run_preprocessor
from nbcloze.submission.archives import member_fault, member_name, open_archive
from nbcloze.submission.files import EXCHANGE_FILES, Submission
from nbcloze.submission.parsing import ParsedNotebook, parse_notebook
from nbcloze.submission.unpacking import HEAD_BYTES, looks_like_notebook

NOTEBOOK_NAME = re.compile(r".*\.ipynb\b[^/]*", re.IGNORECASE)

_MAYBE_NOTEBOOK = re.compile(r".*\.(json|txt)|(.*/)?[^./]+", re.IGNORECASE)


class Contents:
    """What a student handed in. A file in a zip is named as if the zip were a folder."""

    def __init__(
        self, submission: Submission, given: Collection[str], preprocessing: Preprocessing
    ) -> None:
        self.submission, self._preprocessing = submission, preprocessing
        self.given = given  # the names of the assignment's own files
        self.paths = {
            name: path for name, path in submission.paths.items() if name not in EXCHANGE_FILES
        }
        self.files = {name: File(path) for name, path in self.paths.items()}  # the loose ones
        self.names: list[str] = []  # of all files, with a zip's members in place of the zip
        self.notebooks: dict[str, ParsedNotebook] = {}
        self.problems: dict[str, str] = {}  # why some that may be notebooks cannot be read
        self._allowance = limits.SUBMISSION_MB * MEGABYTE  # for all notebooks together
        for name, path in self.paths.items():
            if path.suffix.lower() in (".zip", ".ipynb") and zipfile.is_zipfile(path):
                self._read_zip(name)
            else:
                self._read(name, path.stat().st_size, partial(io.FileIO, path))

    def beside(self, notebook: str, is_wanted: Callable[[str], bool]) -> dict[str, File]:
        """The files in a notebook's folder and below it. Beside a notebook, a zip is data."""
        folder = notebook[: notebook.rfind("/") + 1]

        def belongs(name: str) -> bool:
            return name.startswith(folder) and is_wanted(name)

        if notebook in self.files:
            files = {name: file for name, file in self.files.items() if belongs(name)}
        else:
            holder = next(name for name in self.paths if notebook.startswith(f"{name}/"))
            files = dict(self._unpack(holder, belongs))
        return {name.removeprefix(folder): file for name, file in files.items()}

    def _read_zip(self, name: str) -> None:
        try:
            with self._open_zip(name) as (archive, members):
                for inner, member in members.items():
                    if fault := member_fault(member):
                        self.problems[inner] = fault
                    else:
                        self._read(inner, member.file_size, partial(archive.open, member))
        except UnreadableError as error:
            self.problems[name] = str(error)

    def _unpack(self, name: str, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, File]]:
        try:
            with self._open_zip(name) as (archive, members):
                for inner, member in members.items():
                    if is_wanted(inner) and not member_fault(member):
                        with archive.open(member) as stream:
                            yield inner, _on_disk(stream)
        except UnreadableError as error:
            self.problems[name] = str(error)

    @contextmanager
    def _open_zip(self, name: str) -> Iterator[tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]]:
        is_ignored = self.submission.is_ignored
        with open_archive(
            self.paths[name], most_mb=limits.SUBMISSION_MB, most_files=limits.SUBMISSION_FILES
        ) as archive:
            members = {
                f"{name}/{member_name(member)}": member
                for member in archive.infolist()
                if not member.is_dir() and not any(map(is_ignored, member_name(member).split("/")))
            }
            yield archive, members

    def _read(self, name: str, size: int, open_file: Callable[[], IO[bytes]]) -> None:
        if len(self.names) < limits.SUBMISSION_FILES:
            self.names.append(name)
        if not NOTEBOOK_NAME.fullmatch(name):
            if not _MAYBE_NOTEBOOK.fullmatch(name):
                return
            with open_file() as stream:
                if not looks_like_notebook(stream.read(HEAD_BYTES)):
                    return
        try:
            self._check_limits(size)
            with open_file() as stream:
                self.notebooks[name] = parse_notebook(self._preprocessed(name, stream.read()))
        except UnreadableError as error:
            if NOTEBOOK_NAME.fullmatch(name):
                self.problems[name] = str(error)

    def _check_limits(self, size: int) -> None:
        check_size(size)
        self._allowance -= size
        if len(self.notebooks) >= limits.SUBMISSION_NOTEBOOKS or self._allowance < 0:
            raise UnreadableError(
                f"it is past the limit of {limits.SUBMISSION_NOTEBOOKS} notebooks, "
                f"or {limits.SUBMISSION_MB} MB of them"
            )

    def _preprocessed(self, name: str, content: bytes) -> bytes:
        if not self._preprocessing.before_grading:
            return content
        parse_notebook(content)  # for its plain causes
        notebook = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
        student, path = self.submission.student, self.submission.folder / name
        resources = self._preprocessing.resources(student, path)
        for each in self._preprocessing.before_grading:
            notebook, resources = run_preprocessor(each, notebook, resources, UnreadableError)
        return str(nbformat.writes(notebook)).encode()


def _on_disk(stream: IO[bytes]) -> File:
    """A temporary file, which is deleted with the last reference to the `File`."""
    with tempfile.NamedTemporaryFile(prefix="nbcloze-unzipped-", delete=False) as copy:
        file = File(Path(copy.name))
        weakref.finalize(file, Path(copy.name).unlink, missing_ok=True)
        shutil.copyfileobj(stream, copy)
    return file
