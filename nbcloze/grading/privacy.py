"""Keeps hidden tests' variables from student code, and finds tests that pass it secret inputs."""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nbcloze.analysis.ipython import as_runnable
from nbcloze.analysis.names import bound_names, cell_names, free_names
from nbcloze.analysis.scopes import loop_variables, names_in
from nbcloze.master.model import Master, MasterCell

HIDDEN_SUFFIX = " (hidden)"  # no code can spell a name that ends so
_LOOKS_UP_BY_TEXT = re.compile(
    r"\b(eval|exec|globals|locals|vars|dir|query|timeit|doctest|patch|__main__|get_ipython)\b"
)
_SMALL = 10  # an index such as this gives nothing away


def needed_below(master: Master, test: MasterCell) -> frozenset[str]:
    """The names that the master's visible code reads from other cells, below this test."""
    below = (cell.solved for cell in master.cells[test.index + 1 :] if cell.kind == "code")
    return frozenset[str]().union(*map(free_names, below))


def renamable(master: Master) -> frozenset[str]:
    """The variables that only hidden tests know. Under other names, no student's code sees them."""
    if any(_LOOKS_UP_BY_TEXT.search(as_runnable(test.source)) for test in master.tests):
        return frozenset()
    visible = [cell.solved for cell in master.cells if cell.kind == "code"]
    if any(re.search(r"\b(globals|eval|exec)\(", code) for code in visible):
        return frozenset()
    known = frozenset[str]().union(*map(bound_names, visible), *map(free_names, visible))
    assigned = frozenset[str]().union(*(bound_names(test.source) for test in master.tests))
    needed = frozenset[str]().union(*_needed_first(master.tests))
    # Only a plain variable can be renamed on its own: not a parameter, say, or an import.
    declared = {name for test in master.tests for name in cell_names(test.source).declared}
    return assigned - known - needed - declared


class Renamer(ast.NodeTransformer):
    """Gives hidden tests' own variables names that no other code can use."""

    def __init__(self, names: frozenset[str]) -> None:
        self._names = names

    def visit_Name(self, node: ast.Name) -> ast.Name:
        node.id = self._renamed(node.id)
        return node

    def bound_by(self, statement: ast.stmt) -> set[str]:
        """The names that a statement will bind once it has been renamed."""
        return {self._renamed(name) for name in names_in([statement]).bound}

    def _renamed(self, name: str) -> str:
        return name + HIDDEN_SUFFIX if name in self._names else name


@dataclass(frozen=True)
class Public:
    """The code and functions that students know, which a hidden test can use without a leak."""

    text: str  # the release's code
    functions: frozenset[str]  # builtins and libraries
    expect_names: frozenset[str]

    @classmethod
    def of(cls, master: Master, functions: Iterable[str], expects: frozenset[str]) -> "Public":
        code = "\n".join(cell.released for cell in master.cells if cell.kind == "code")
        return cls(code, frozenset(functions), expects | {"nbcloze.expect"})

    def covers(self, piece: Sequence[ast.stmt]) -> bool:
        """Whether the piece only reads values out, with `expect`."""
        return all(self._only_reads(statement) for statement in piece)

    def _only_reads(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Import() | ast.ImportFrom() | ast.Pass():
                return True
            case ast.Expr(value=ast.Call(func=function, args=[value, *_])):
                is_expect = ast.unparse(function) in self.expect_names
                loops = (each for each in ast.walk(value) if isinstance(each, ast.comprehension))
                own = set[str]().union(*map(loop_variables, loops))
                nodes = (each for each in ast.walk(value) if getattr(each, "id", None) not in own)
                return is_expect and all(map(self._is_public, nodes))
        return False

    def _is_public(self, node: ast.AST) -> bool:
        match node:
            case ast.Call() if node.args or node.keywords:
                return ast.unparse(node.func).partition(".")[0] in self.functions
            case ast.Constant(value=int(number)):
                return number <= _SMALL
            case ast.Constant(value=value):
                return value is None or str(value) in self.text
            case ast.Name(id=name):
                return name in self.functions or name in self.text or len(name) <= 1
        return True


def _needed_first(tests: Sequence[MasterCell]) -> Iterable[frozenset[str]]:
    """What each test reads that no test has set yet, such as a name from a star import."""
    assigned = frozenset[str]()
    for test in tests:
        yield free_names(test.source) - assigned
        assigned |= bound_names(test.source)
