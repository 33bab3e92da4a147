"""Rewriting a test so that the student's names and objects cannot bend it."""

import ast
import builtins
import re
from collections import Counter
from dataclasses import dataclass

from nbcloze.analysis.python import binds, parse
from nbcloze.kernel.spec import HELPER
from nbcloze.master.model import Master, MasterCell, Role

# IPython replaces these, tests mock them, or the compiler must see them by name.
_LEFT_ALONE = {"input", "open", "print", "super", "exit", "quit", "display", "get_ipython"}
_BUILTINS = {name for name in vars(builtins) if not name.startswith("_")} - _LEFT_ALONE
# A noted object is kept alive, which such a test would see.
_WATCHES_REFERENCES = re.compile(r"weakref|getrefcount|gc\.collect|__del__")


@dataclass(frozen=True)
class Trusted:
    """The names whose meaning the master fixes."""

    paths: dict[str, str]  # name: what it stands for, such as "numpy" or "builtins.abs"
    definers: dict[str, MasterCell]  # helper function: the given cell that defines it
    expect_names: frozenset[str]


def trusted_names(master: Master) -> Trusted:
    cells = [cell for cell in master.cells if cell.kind == "code"]
    bindings = Counter(name for cell in cells for name in binds(cell.source))
    imports: dict[str, set[str]] = {}
    importing: Counter[str] = Counter()
    definers = {}
    for cell in cells:
        tree = parse(cell.source) or ast.Module([], [])
        found = dict(_imports(tree))
        importing.update(found.keys() & binds(cell.source))
        # An import that the student has to write is theirs to get right.
        given = dict(_imports(parse(cell.released) or tree)) if cell.role is Role.ANSWER else found
        for name, path in found.items():
            written = cell.role is Role.ANSWER and not (parse(cell.released) and name in given)
            imports.setdefault(name, set()).add("" if written else path)
        for node in tree.body if cell.role in (Role.GIVEN, Role.TEST) else ():
            if isinstance(node, ast.FunctionDef) and bindings[node.name] == 1:
                definers[node.name] = cell
    paths = {name: f"builtins.{name}" for name in _BUILTINS - bindings.keys()}
    for name, (path, *others) in imports.items():
        if path and not others and importing[name] == bindings[name]:
            paths[name] = path
    expect_names = frozenset(n for n, found in imports.items() if "nbcloze.expect" in found)
    return Trusted(paths, definers, expect_names)


def _imports(tree: ast.AST) -> list[tuple[str, str]]:
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                root = alias.name.partition(".")[0]
                found.append((alias.asname, alias.name) if alias.asname else (root, root))
        elif isinstance(node, ast.ImportFrom) and node.module:
            found += [(a.asname or a.name, f"{node.module}.{a.name}") for a in node.names]
    return found


def helper_call(method: str, *arguments: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name(HELPER, ast.Load()), method, ast.Load())
    return ast.Call(function, list(arguments), [])


def deferred(expression: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), expression)


class Hardener(ast.NodeTransformer):
    """Calls reach the real builtins, libraries and helpers, and compared objects are noted."""

    def __init__(self, trusted: Trusted, tree: ast.AST, cell: MasterCell) -> None:
        self.imports: set[str] = set()
        self._trusted = trusted
        nodes = list(ast.walk(tree))
        self._cell = cell
        self._may_note = not _WATCHES_REFERENCES.search(cell.source)
        self._local = {node.arg for node in nodes if isinstance(node, ast.arg)}
        self._local |= {
            n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)
        }
        top = getattr(tree, "body", [])
        self._local |= {n.name for n in nodes if isinstance(n, ast.FunctionDef) and n not in top}

    def visit_Name(self, node: ast.Name) -> ast.AST:
        is_builtin = self._trusted.paths.get(node.id, "").startswith("builtins.")
        return self._real(node) or node if is_builtin else node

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
        if not isinstance(root, ast.Name) or root.id in self._local:
            return None
        if root.id in self._trusted.definers and not attributes:
            path = root.id
        elif (base := self._trusted.paths.get(root.id)) and not (
            attributes and base[:9] == "builtins."
        ):
            path = ".".join([base, *attributes])
            self.imports.add(path)
        else:
            return None
        return ast.copy_location(helper_call("real", ast.Constant(path), deferred(node)), node)
