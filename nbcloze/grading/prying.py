"""Finds student functions that list the notebook's variables, and so could see a test's."""

import ast
import re
from collections.abc import Iterable

from nbcloze.analysis.names import read_names
from nbcloze.analysis.scopes import names_in
from nbcloze.analysis.syntax import top_level
from nbcloze.master.model import Master, MasterCell
from nbcloze.submission.rebuilding import RebuiltNotebook

_ALL_VARIABLES = re.compile(r"globals\(\)|__globals__|user_ns|__main__|__nbcloze__")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def reads_all_variables(master: Master, work: RebuiltNotebook, test: MasterCell) -> bool:
    """Whether the test uses such a function of the student's, though the master has none."""
    prying = _prying(cell.source for cell in work.cells if cell.by_student and cell.kind == "code")
    if not prying or _prying(slot.solved for slot in master.answers if slot.kind == "code"):
        return False
    used = set(read_names(test.source))
    for cell in reversed(work.cells):
        if not cell.by_student:
            continue
        for node in top_level(cell.source):
            names = names_in([node])
            if names.bound & used:
                used |= names.read
    return bool(prying & used)


def _prying(sources: Iterable[str]) -> set[str]:
    names = set[str]()
    for source in filter(_ALL_VARIABLES.search, sources):
        for node in top_level(source):
            functions = (each for each in ast.walk(node) if isinstance(each, _FUNCTIONS))
            if any(_ALL_VARIABLES.search(ast.unparse(each)) for each in functions):
                names |= names_in([node]).bound
    return names
