"""A test cell as the steps that a kernel runs: its visible and hidden pieces, in turn."""

import ast
import base64
import copy
import marshal
from dataclasses import dataclass
from itertools import count, groupby

from nbcloze.errors import MasterError
from nbcloze.execution.interface import Step
from nbcloze.kernel.testing import TEST_FILE
from nbcloze.marking.hardening import Hardener, Trusted, deferred, helper_call
from nbcloze.notebooks.markers import LineError, Region
from nbcloze.notebooks.master import Master, MasterCell
from nbcloze.notebooks.python import bound_by, parse

_UNPINNED = "__nbcloze_helper__"


@dataclass(frozen=True)
class CompiledTest:
    for_student: list[Step]
    for_master: list[Step]
    imports: set[str]  # library functions that it calls
    lines: list[str]  # that errors in it refer to
    uses_expect: bool


def compile_test(master: Master, cell: MasterCell, trusted: Trusted) -> CompiledTest:
    try:
        source, tree = _parse(cell.source)
        hidden = _hidden_lines(source, master.markers.hidden)
        variants, imports = [], set[str]()
        for with_key in (False, True):
            expects = _Expects(trusted, cell.index, with_key=with_key)
            hardener = Hardener(trusted, tree)
            body = hardener.visit(expects.visit(copy.deepcopy(tree))).body
            _report_last_value(body, source)
            pieces = groupby(body, key=lambda node: not hidden.isdisjoint(_lines(node)))
            variants.append([_step(list(nodes), hidden=secret) for secret, nodes in pieces])
            imports |= hardener.imports
        if trusted.expect_names and source.startswith("get_ipython") and "expect(" in cell.source:
            raise LineError(1, "expect cannot be used under a cell magic")
    except SyntaxError as error:
        raise MasterError(f"{master.name}, {cell.name}, line {error.lineno}: {error.msg}") from None
    except LineError as error:
        raise MasterError(f"{master.name}, {cell.name}, {error}") from None
    return CompiledTest(variants[0], variants[1], imports, source.split("\n"), expects.used)


def compile_helpers(cell: MasterCell, trusted: Trusted) -> tuple[list[Step], set[str]]:
    """A step that pins the functions of a given cell, hardened as the tests that call them are.
    Also the library functions that they call."""
    body: list[ast.stmt] = []
    imports = set[str]()
    for node in copy.deepcopy(parse(cell.source) or ast.Module([], [])).body:
        # A decorator may have effects, which must not happen twice.
        if not isinstance(node, ast.FunctionDef) or node.decorator_list:
            continue
        if trusted.definers.get(node.name) is cell:
            hardener = Hardener(trusted, ast.Module([node], []))
            pin = helper_call("pin", ast.Constant(node.name), ast.Name(_UNPINNED, ast.Load()))
            node.name = _UNPINNED
            body += [hardener.visit(node), ast.copy_location(ast.Expr(pin), node)]
            imports |= hardener.imports
    return [_step(body, hidden=True, file="<helper>")] if body else [], imports


def _parse(source: str) -> tuple[str, ast.Module]:
    try:
        return source, ast.parse(source, TEST_FILE)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager  # slow, and seldom needed

        source = TransformerManager().transform_cell(source)
        return source, ast.parse(source, TEST_FILE)


def _hidden_lines(source: str, region: Region) -> set[int]:
    if source.startswith("get_ipython().run_cell_magic"):  # the whole cell is one line now
        return {1} if region.begin in source else set()
    return region.lines(source)


def _lines(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _report_last_value(body: list[ast.stmt], source: str) -> None:
    if body and isinstance(last := body[-1], ast.Expr):
        after = source.split("\n")[_lines(last)[-1] - 1].encode()[last.end_col_offset :]
        if not after.lstrip().startswith(b";"):  # which hides a value in Jupyter
            last.value = ast.copy_location(helper_call("last", last.value), last)


def _step(body: list[ast.stmt], *, hidden: bool, file: str = TEST_FILE) -> Step:
    module = ast.fix_missing_locations(ast.Module(body, []))
    code = compile(module, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, optimize=0)
    order: dict[str, object] = {"test": base64.b64encode(marshal.dumps(code)).decode()}
    if hidden:
        order |= {"private": sorted(bound_by(module)), "draw": False}
    return Step(order=order, keep_output=not hidden)


class _Expects(ast.NodeTransformer):
    """Turns each `expect` into a call that sends its value out. Only the master's has the rest."""

    def __init__(self, trusted: Trusted, cell: int, *, with_key: bool) -> None:
        self.used = False
        self._names = trusted.expect_names | {"nbcloze.expect"}
        self._with_key = with_key
        self._sites = count(cell * 10_000)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        if node.module == "nbcloze" and node.names[0].name == "*":
            raise LineError(node.lineno, "write `from nbcloze import expect`")
        return ast.copy_location(ast.Pass(), node) if node.module == "nbcloze" else node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._names:
            raise LineError(node.lineno, "expect can only be called, not passed around")
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func) not in self._names:
            return self.generic_visit(node)
        if not node.args or isinstance(value := node.args[0], ast.Starred):
            raise LineError(node.lineno, "expect needs the value to check as its first argument")
        if any(isinstance(inner, ast.Await) for inner in ast.walk(value)):
            raise LineError(node.lineno, "await the value on a line of its own, then expect it")
        self.used = True
        site = ast.Constant(next(self._sites))
        if not self._with_key:
            return ast.copy_location(helper_call("send", site, deferred(value)), node)
        call = helper_call("record", site, *node.args)
        call.keywords = node.keywords
        if isinstance(value, ast.Name) and all(k.arg not in ("label", None) for k in call.keywords):
            call.keywords.append(ast.keyword("label", ast.Constant(value.id)))
        return ast.copy_location(call, node)
