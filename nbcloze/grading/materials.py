"""All that grading needs of an assignment. It takes no course, gradebook or settings file."""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Self

from nbcloze import limits
from nbcloze.execution.interface import File
from nbcloze.grading.runs import Files
from nbcloze.master.loading import load_master
from nbcloze.master.model import Master, MasterCell
from nbcloze.master.preprocessors import Preprocessing
from nbcloze.submission.files import EXCHANGE_FILES, list_files
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook, as_notebook

_READS_NOTEBOOKS = re.compile("ipynb|nbformat|nbconvert|nbimporter|importnb|testbook")


@dataclass(frozen=True)
class Materials:
    """An assignment's masters, and the files that are given with them."""

    masters: Sequence[Master]
    preprocessing: Preprocessing
    files: Files = field(default_factory=dict)
    editable: Collection[str] = ()  # the files that students write

    @classmethod
    def load(cls, master: Path, *, editable: Collection[str] = ()) -> Self:
        """A master, with nbgrader's default settings and the other files in its folder."""
        preprocessing = Preprocessing.for_folder(master.parent)
        paths = list_files(master.parent, trusted=True)
        files = {name: File(path) for name, path in paths.items() if path.suffix != ".ipynb"}
        return cls([load_master(master, preprocessing)], preprocessing, files, editable)

    def with_own(self, own: Files) -> dict[str, File]:
        """The given files, and each of the student's that can be in one folder with them."""
        files = {name: file for name, file in self.files.items() if name not in self.editable}
        taken = {*files, *EXCHANGE_FILES, *(f"{master.name}.ipynb" for master in self.masters)}
        folders = {folder for name in files for folder in _folders(name)}
        for name, file in own.items():
            is_ours = name.startswith(".nbcloze")  # in `autograded/`
            is_writable = len(os.fsencode(name)) <= limits.FILE_NAME_BYTES and not is_ours
            if is_writable and name not in folders and taken.isdisjoint([name, *_folders(name)]):
                files[name] = file
                taken.add(name)
                folders.update(_folders(name))
        return files


def with_notebooks(files: Files, master: Master, works: Mapping[Master, RebuiltNotebook]) -> Files:
    """The files, and the assignment's notebooks for code that reads or runs one.

    Those are left out where nothing could, so that students who differ only in prose share a run.
    """
    cells: list[MasterCell | RebuiltCell] = [*master.cells, *works[master].cells]
    code = [cell.source for cell in cells if cell.kind == "code"]
    code += [file.text for name, file in files.items() if name.endswith((".py", ".sh"))]
    if not any(_READS_NOTEBOOKS.search(each) for each in code):
        return files
    notebooks = {each: json.dumps(as_notebook(each, work)) for each, work in works.items()}
    return {**files, **{f"{m.name}.ipynb": File(text.encode()) for m, text in notebooks.items()}}


def _folders(name: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(name).parents]
