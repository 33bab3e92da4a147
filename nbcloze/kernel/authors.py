"""Whose code a frame runs."""

import site
import sysconfig
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path
from typing import Any

from nbcloze.kernel.spec import HELPER_FILE, TEST_FILE

_PACKAGES = (*site.getsitepackages(), site.getusersitepackages())
_JUPYTER = tuple(f"{folder}/{name}/" for folder in _PACKAGES for name in ("IPython", "ipykernel"))
_OURS = str(Path(__file__).parent)
_STANDARD = (sysconfig.get_path("stdlib"), "<frozen ")


class Author(Enum):
    """Who wrote some code."""

    MASTER = auto()  # tests, given cells and given files
    STUDENT = auto()  # and whatever is of unknown origin, such as text that was passed to `exec`
    LIBRARY = auto()
    PYTHON = auto()  # the standard library, and the kernel itself


class Authors:
    """Knows which files hold the master's code."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._masters = {TEST_FILE, HELPER_FILE}
        self.cells: set[str] = set()  # not those that a magic runs, which may be hidden tests

    def add_cell(self, code: str, *, by_master: bool) -> None:
        file = self._shell.compile.get_code_name(code, code, 0)
        self.cells.add(file)
        if by_master:
            self._masters.add(file)

    def add_given_files(self, names: Sequence[str]) -> None:
        self._masters.update(str(Path(name).absolute()) for name in names)

    def of(self, file: str) -> Author:
        if file in self._masters:
            return Author.MASTER
        if file.startswith((_OURS, *_JUPYTER)):
            return Author.PYTHON
        if file.startswith(_PACKAGES) or file.endswith((".pyx", ".pxi")):
            return Author.LIBRARY
        return Author.PYTHON if file.startswith(_STANDARD) else Author.STUDENT
