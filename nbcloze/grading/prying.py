"""Functions that go through all of the notebook's variables, where a running test keeps its own."""

import ast
import re
from collections.abc import Iterable

from nbcloze.analysis.python import bound_by, parse, reads
from nbcloze.master.model import Master, MasterCell
from nbcloze.submission.rebuilding import RebuiltNotebook

_ALL_VARIABLES = re.compile(r"globals\(\)|__globals__|user_ns|__main__|__nbcloze__")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def reads_all_variables(master: Master, work: RebuiltNotebook, test: MasterCell) -> bool:
    """Whether the test uses such a function of the student's, though the master has none."""
    prying = _prying(cell.source for cell in work.cells if cell.by_student and cell.kind == "code")
    if not prying or _prying(slot.solved for slot in master.answers if slot.kind == "code"):
        return False
    used = set(reads(test.source))
    for cell in reversed(work.cells):
        for node in (parse(cell.source) or ast.Module([], [])).body if cell.by_student else ():
            if bound_by(node) & used:
                used |= reads(ast.unparse(node))
    return bool(prying & used)


def _prying(sources: Iterable[str]) -> set[str]:
    names = set[str]()
    for source in filter(_ALL_VARIABLES.search, sources):
        for node in (parse(source) or ast.Module([], [])).body:
            functions = (each for each in ast.walk(node) if isinstance(each, _FUNCTIONS))
            if any(_ALL_VARIABLES.search(ast.unparse(each)) for each in functions):
                names |= bound_by(node)
    return names
