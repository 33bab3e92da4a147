"""Rewrites a test so that a student cannot pass it by redefining names or faking equality."""

import ast
import builtins
import re
from collections import Counter
from dataclasses import dataclass

from nbcloze.analysis.imports import find_imports
from nbcloze.analysis.names import bound_names
from nbcloze.analysis.scopes import names_in
from nbcloze.analysis.syntax import top_level
from nbcloze.kernel.spec import HELPER
from nbcloze.master.model import Master, MasterCell, Role

# IPython replaces these, tests mock them, or the compiler must see them by name.
_LEFT_ALONE = {"input", "open", "print", "super", "exit", "quit", "display", "get_ipython"}
_BUILTINS = {name for name in vars(builtins) if not name.startswith("_")} - _LEFT_ALONE
# A noted object is kept alive, which such a test would see.
_WATCHES_REFERENCES = re.compile(r"weakref|getrefcount|gc\.collect|__del__")


@dataclass(frozen=True)
class Trusted:
    """The builtins, imports and helper functions that tests must get as the master has them."""

    paths: dict[str, str]  # name: what it stands for, such as "numpy" or "builtins.abs"
    definers: dict[str, MasterCell]  # helper function: the given cell that defines it
    expect_names: frozenset[str]


def trusted_names(master: Master) -> Trusted:
    cells = [cell for cell in master.cells if cell.kind == "code"]
    bindings = Counter(name for cell in cells for name in bound_names(cell.source))
    imports: dict[str, set[str]] = {}
    importing: Counter[str] = Counter()
    definers = {}
    for cell in cells:
        found = _import_targets(cell.source)
        importing.update(found.keys() & bound_names(cell.source))
        # An import that the student has to write is theirs to get right.
        given = _import_targets(cell.released) if cell.role is Role.ANSWER else found
        for name, path in found.items():
            imports.setdefault(name, set()).add(path if name in given else "")
        if cell.role not in (Role.GIVEN, Role.TEST):
            continue
        for node in top_level(cell.source):
            if isinstance(node, ast.FunctionDef) and bindings[node.name] == 1:
                definers[node.name] = cell
    paths = {name: f"builtins.{name}" for name in _BUILTINS - bindings.keys()}
    for name, (path, *others) in imports.items():
        if path and not others and importing[name] == bindings[name]:
            paths[name] = path
    expect_names = frozenset(n for n, found in imports.items() if "nbcloze.expect" in found)
    return Trusted(paths, definers, expect_names)


def _import_targets(source: str) -> dict[str, str]:
    return {each.name: each.target for each in find_imports(source) if each.module}


def helper_call(method: str, *arguments: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name(HELPER, ast.Load()), method, ast.Load())
    return ast.Call(function, list(arguments), [])


def deferred(expression: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), expression)


class Hardener(ast.NodeTransformer):
    """Rewrites a test to call the trusted functions, and to record the objects it compares."""

    def __init__(self, trusted: Trusted, tree: ast.Module, cell: MasterCell) -> None:
        self.imports: set[str] = set()
        self._trusted = trusted
        self._cell = cell
        self._may_note = not _WATCHES_REFERENCES.search(cell.source)
        names = names_in(tree.body)
        # The test's own names mean what the test says, not what the master's other cells do.
        self._own = names.local | names.variables | (names.definitions - trusted.definers.keys())

    def visit_Name(self, node: ast.Name) -> ast.AST:
        is_builtin = self._trusted.paths.get(node.id, "").startswith("builtins.")
        if is_builtin and (real := self._real(node)):
            return real
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        real = self._real(node.func)
        checks = real or "assert" in ast.unparse(node.func).lower()
        node.func = real or self.visit(node.func)
        node.args = [self._noted(a) if checks else self.visit(a) for a in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if all(isinstance(operator, ast.Is | ast.IsNot) for operator in node.ops):
            return self.generic_visit(node)
        node.left, *node.comparators = map(self._noted, [node.left, *node.comparators])
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        node.left, node.right = self._noted(node.left), self._noted(node.right)
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        node.body = [self.visit(statement) for statement in node.body]  # patterns allow no calls
        return node

    def _noted(self, node: ast.expr) -> ast.expr:
        # In `"x" in globals()`, the notebook's other variables are not being compared.
        is_namespace = ast.unparse(node) in ("globals()", "locals()", "vars()")
        visited: ast.expr = self.visit(node)
        if not self._may_note or is_namespace or isinstance(node, ast.Constant | ast.Starred):
            return visited
        place = (self._cell.index << 32) + (node.lineno << 16) + node.col_offset
        return ast.copy_location(helper_call("compared", ast.Constant(place), visited), node)

    def _real(self, node: ast.expr) -> ast.expr | None:
        root, attributes = node, list[str]()
        while isinstance(root, ast.Attribute):
            attributes.insert(0, root.attr)
            root = root.value
        if not isinstance(root, ast.Name) or root.id in self._own:
            return None
        base = self._trusted.paths.get(root.id, "")
        is_attribute_of_builtin = attributes and base.startswith("builtins.")
        if root.id in self._trusted.definers and not attributes:
            path = root.id
        elif base and not is_attribute_of_builtin:
            path = ".".join([base, *attributes])
            self.imports.add(path)
        else:
            return None
        return ast.copy_location(helper_call("real", ast.Constant(path), deferred(node)), node)
