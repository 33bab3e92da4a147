"""Which variables of hidden tests are kept from the notebook, and which tests hand out inputs."""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nbcloze.analysis.python import binds, bound_by, free_names, parse
from nbcloze.master.model import Master, MasterCell

HIDDEN_SUFFIX = " (hidden)"  # no code can spell a name that ends so
_LOOKS_UP_BY_TEXT = re.compile(
    r"\b(eval|exec|globals|locals|vars|dir|query|timeit|doctest|patch|__main__|get_ipython)\b"
    r"|^\s*[%!]|=\s*[%!]",
    re.MULTILINE,
)
_SMALL = 10  # an index such as this gives nothing away


def needed_below(master: Master, test: MasterCell) -> frozenset[str]:
    """The names that the master's visible code reads from other cells, below this test."""
    below = (cell.solved for cell in master.cells[test.index + 1 :] if cell.kind == "code")
    return frozenset[str]().union(*map(free_names, below))


def renamable(master: Master) -> frozenset[str]:
    """The variables that only hidden tests know. Under other names, no student's code sees them."""
    if any(_LOOKS_UP_BY_TEXT.search(test.source) for test in master.tests):
        return frozenset()
    visible = [cell.solved for cell in master.cells if cell.kind == "code"]
    if any(re.search(r"\b(globals|eval|exec)\(", code) for code in visible):
        return frozenset()
    known = frozenset[str]().union(*map(binds, visible), *map(free_names, visible))
    assigned = frozenset[str]().union(*(binds(test.source) for test in master.tests))
    needed = frozenset[str]().union(*(_needed_first(master.tests)))
    nodes = [node for test in master.tests for node in ast.walk(parse(test.source) or ast.Pass())]
    return assigned - known - needed - {name for node in nodes for name in _fixed_names(node)}


class Renamer(ast.NodeTransformer):
    """Gives hidden tests' own variables names that no other code can use."""

    def __init__(self, names: frozenset[str]) -> None:
        self._names = names

    def visit_Name(self, node: ast.Name) -> ast.Name:
        node.id += HIDDEN_SUFFIX if node.id in self._names else ""
        return node


@dataclass(frozen=True)
class Public:
    """What a hidden piece may use without telling the student's code anything."""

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
                return is_expect and all(map(self._is_public, ast.walk(value)))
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
        assigned |= binds(test.source)


def _fixed_names(node: ast.AST) -> Iterable[str]:
    """Names that are bound in another way than by assignment, and so cannot be changed alone."""
    match node:
        case ast.ClassDef():
            return [node.name, *bound_by(ast.Module(node.body, []))]
        case ast.arg(arg=name) | ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
            return [name]
        case ast.Global(names=names) | ast.Nonlocal(names=names):
            return names
        case ast.alias():
            return bound_by(node)
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
            return [name]
        case ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
            return [name]
    return []
