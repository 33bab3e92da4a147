"""A test cell as the steps that a kernel runs: its visible and hidden pieces, in turn."""

import ast
import copy
import marshal
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, dropwhile, groupby

from nbcloze.analysis.ipython import as_runnable
from nbcloze.analysis.parser import parse_python
from nbcloze.analysis.scopes import names_in
from nbcloze.analysis.syntax import line_numbers, parse
from nbcloze.errors import MasterError
from nbcloze.execution.interface import Step
from nbcloze.grading.hardening import Hardener, Trusted, deferred, helper_call
from nbcloze.grading.ordering import order_of
from nbcloze.grading.privacy import Public, Renamer, needed_below, renamable
from nbcloze.kernel.comparison import Order
from nbcloze.kernel.protocol import RunTest
from nbcloze.kernel.spec import HELPER_FILE, TEST_FILE
from nbcloze.master.delimiters import LineError, Region
from nbcloze.master.model import Master, MasterCell

_UNPINNED = "__nbcloze_helper__"
_READS_THE_CLOCK = re.compile(
    r"\b(time|perf_counter|monotonic|process_time|timeit|alarm)(_ns)?\(|\btimeit(\.| -o)|timeout="
)


@dataclass(frozen=True)
class CompiledTest:
    """One test cell, ready to run and to be judged."""

    for_student: list[Step]
    for_master: list[Step]
    imports: set[str]  # library functions that it calls
    lines: list[str]  # that errors in it refer to
    orders: Mapping[int, Order]  # for each place that calls `expect`
    has_asserts: bool
    is_timed: bool  # it reads the clock
    passes_secrets: bool  # a hidden piece hands something to the student's code
    shares_secrets: bool  # a hidden piece leaves variables for visible code

    @property
    def uses_expect(self) -> bool:
        return bool(self.orders)


class Compiler:
    """Compiles the tests and given helpers of one master."""

    def __init__(self, master: Master, trusted: Trusted) -> None:
        self._master, self._trusted = master, trusted
        self._renamer = Renamer(renamable(master))
        self._public = Public.of(master, trusted.paths, trusted.expect_names)

    def test(self, cell: MasterCell) -> CompiledTest:
        name = f"{self._master.name}, {cell.name}"
        try:
            return self._test(cell)
        except SyntaxError as error:
            raise MasterError(f"{name}, line {error.lineno}: {error.msg}") from None
        except LineError as error:
            raise MasterError(f"{name}, {error}") from None

    def helpers(self, cell: MasterCell) -> tuple[list[Step], set[str]]:
        """A step that pins the functions of a given cell, hardened as the tests that call them are.
        Also the library functions that they call."""
        body: list[ast.stmt] = []
        imports = set[str]()
        for node in copy.deepcopy(parse(cell.source) or ast.Module([], [])).body:
            # A decorator may have effects, which must not happen twice.
            if not isinstance(node, ast.FunctionDef) or node.decorator_list:
                continue
            if self._trusted.definers.get(node.name) is cell:
                hardener = Hardener(self._trusted, ast.Module([node], []), cell)
                name = ast.Constant(node.name)
                pin = helper_call("pin", name, ast.Name(_UNPINNED, ast.Load()))
                node.name = _UNPINNED
                _drop_defaults(node)
                body += [hardener.visit(node), ast.copy_location(ast.Expr(pin), node)]
                imports |= hardener.imports
        request = RunTest(_compiled(body, HELPER_FILE), private=(_UNPINNED,))
        return [Step(request=request, keep_output=False)] if body else [], imports

    def _test(self, cell: MasterCell) -> CompiledTest:
        source = as_runnable(cell.source)
        tree = parse_python(source, TEST_FILE)
        if self._trusted.expect_names and "run_cell_magic" in source and "expect(" in cell.source:
            raise LineError(1, "expect cannot be used under a cell magic")
        hidden = _hidden_lines(source, self._master.delimiters.hidden)
        secret = [node for node in tree.body if _touches(node, hidden)]
        answers = next((q.answers for q in self._master.questions if cell in q.tests), ())
        variants, imports = [], set[str]()
        for with_key in (False, True):
            expects = _Expects(self._trusted, cell, answers, with_key=with_key)
            hardener = Hardener(self._trusted, tree, cell)
            module = expects.visit(copy.deepcopy(tree))
            bound = {node: self._renamer.bound_by(node) for node in module.body}
            # Hardened code is slower, so what a test times is left as it is.
            is_timed = _READS_THE_CLOCK.search(cell.source)
            for statement in module.body:
                if isinstance(statement, ast.Assert) or not is_timed:
                    hardener.visit(statement)
            module = self._renamer.visit(module)
            _report_last_value(module.body, source)
            # As in nbgrader, a plain test leaves its variables to whatever reads them below.
            shared = frozenset() if expects.orders else needed_below(self._master, cell)
            shared |= _read_after_hidden(tree.body, hidden)
            variants.append(_steps(cell, module.body, hidden, shared, bound))
            imports |= hardener.imports
        return CompiledTest(
            for_student=variants[0],
            for_master=[step.asking(is_key=True) for step in variants[1]],
            imports=imports,
            lines=source.split("\n"),
            orders=expects.orders,
            has_asserts=bool(expects.orders) or "assert" in ast.unparse(tree).lower(),
            is_timed=bool(is_timed),
            passes_secrets=not self._public.covers(secret),
            shares_secrets=bool(shared & names_in(secret).bound),
        )


def _steps(
    cell: MasterCell,
    body: list[ast.stmt],
    hidden: set[int],
    shared: frozenset[str],
    bound: Mapping[ast.stmt, set[str]],
) -> list[Step]:
    asks_for_source = "getsource" in cell.source and re.search(
        r"\b(def|class|lambda)\b", cell.source
    )
    pieces = [(secret, [*nodes]) for secret, nodes in groupby(body, lambda n: _touches(n, hidden))]
    steps = []
    for at, (is_hidden, nodes) in enumerate(pieces or [(False, [])]):
        assigned = {name for node in nodes for name in bound[node]}
        request = RunTest(
            _compiled(nodes, TEST_FILE),
            cell=cell.index,
            history=cell.released if at == 0 else None,
            private=tuple(sorted(assigned - shared)) if is_hidden else None,
            timed=bool(_READS_THE_CLOCK.search(cell.source)),
            source=cell.source if asks_for_source else "",
            keep_figures=not is_hidden and at < len(pieces) - 1,
        )
        steps.append(Step(request=request, keep_output=not is_hidden, may_hang=True))
    return steps


def _hidden_lines(source: str, region: Region) -> set[int]:
    if source.startswith("get_ipython().run_cell_magic"):  # the whole cell is one line now
        return {1} if region.begin in source else set()
    return region.lines(source)


def _touches(node: ast.stmt, lines: set[int]) -> bool:
    return not lines.isdisjoint(line_numbers(node))


def _read_after_hidden(body: list[ast.stmt], hidden: set[int]) -> frozenset[str]:
    rest = dropwhile(lambda node: not _touches(node, hidden), body)
    visible = [node for node in rest if not _touches(node, hidden)]
    return frozenset(names_in(visible).read)


def _report_last_value(body: list[ast.stmt], source: str) -> None:
    if body and isinstance(last := body[-1], ast.Expr):
        after = source.split("\n")[line_numbers(last)[-1] - 1].encode()[last.end_col_offset :]
        if not after.lstrip().startswith(b";"):  # which hides a value in Jupyter
            last.value = ast.copy_location(helper_call("last", last.value), last)


def _drop_defaults(function: ast.FunctionDef) -> None:
    """They were evaluated when the cell ran, and must not be again."""
    arguments = function.args
    arguments.defaults, arguments.kw_defaults = [], [None] * len(arguments.kw_defaults)
    function.returns = None
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None


def _compiled(body: list[ast.stmt], file: str) -> bytes:
    module = ast.fix_missing_locations(ast.Module(body, []))
    code = compile(module, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, optimize=0)
    return marshal.dumps(code)


class _Expects(ast.NodeTransformer):
    """Turns each `expect` into a call that sends its value out. Only the master's has the rest."""

    def __init__(
        self, trusted: Trusted, cell: MasterCell, answers: Sequence[MasterCell], *, with_key: bool
    ) -> None:
        self.orders: dict[int, Order] = {}
        self._names = trusted.expect_names | {"nbcloze.expect"}
        self._answers, self._with_key = answers, with_key
        self._sites = count(cell.index * 10_000)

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
        site = next(self._sites)
        self.orders[site] = order_of(value, self._answers)
        if not self._with_key:
            return ast.copy_location(helper_call("send", ast.Constant(site), deferred(value)), node)
        call = helper_call("record", ast.Constant(site), *node.args)
        call.keywords = node.keywords
        if isinstance(value, ast.Name) and all(k.arg not in ("label", None) for k in call.keywords):
            call.keywords.append(ast.keyword("label", ast.Constant(value.id)))
        return ast.copy_location(call, node)
