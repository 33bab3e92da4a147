"""The scope analysis: which names statements bind and read, as Python's `symtable` sees it.

A symbol table knows nothing of order. So code is cut into steps, each of which reads before it
binds, and each step gets a table of its own.
"""

import ast
import re
import symtable
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from nbcloze.analysis.parser import UNREADABLE, parse_python
from nbcloze.analysis.syntax import CACHED_CELLS

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ASSIGNMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)  # the last with `:=`
_MAY_NEED_REWRITING = re.compile(r" for |\bawait |[-+*/%@&|^]= |<<=|>>=|\bexcept\b|\bcase ")


@dataclass
class Names:
    """The names that some code binds and reads. It may be cached, so do not change it."""

    bound: set[str] = field(default_factory=set)  # globals that it sets or deletes; "*" for any
    read: set[str] = field(default_factory=set)  # globals and builtins, in its functions too
    free: set[str] = field(default_factory=set)  # read before it has bound them
    variables: set[str] = field(default_factory=set)  # globals that it assigns to
    definitions: set[str] = field(default_factory=set)  # its global functions and classes
    local: set[str] = field(default_factory=set)  # parameters, and what inner scopes assign
    # In any scope: parameters, imports, definitions, class attributes, and the names in
    # `global`, `nonlocal`, `except` and `case`.
    declared: set[str] = field(default_factory=set)


def names_in(statements: Iterable[ast.stmt], *, above_line: int | None = None) -> Names:
    """The names of statements that run one after another, as a cell's do."""
    names = Names()
    for step in _steps(statements):
        if above_line is None or step.lineno < above_line:
            own = _names_of_step(step)
            names.free |= own.free - names.bound
            names.bound |= own.bound
            names.read |= own.read
            names.variables |= own.variables
            names.definitions |= own.definitions
            names.local |= own.local
            names.declared |= own.declared
    return names


def parameters(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> set[str]:
    return {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}


def loop_variables(loop: ast.comprehension) -> set[str]:
    return names_in([_assignment(loop.target, loop.iter)]).variables


def _steps(statements: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The simple statements and definitions, and the heads of the blocks around them, in order."""
    pending: list[ast.AST] = list(statements)
    pending.reverse()
    while pending:
        match node := pending.pop():
            case ast.For() | ast.AsyncFor():
                yield _assignment(node.target, node.iter)
                pending += reversed(node.body + node.orelse)
            case ast.If() | ast.While():
                yield _evaluation(node.test)
                pending += reversed(node.body + node.orelse)
            case ast.With() | ast.AsyncWith():
                pending += reversed([*node.items, *node.body])
            case ast.withitem(context_expr=value, optional_vars=target):
                yield _assignment(target, value) if target else _evaluation(value)
            case ast.Try() | ast.TryStar():
                pending += reversed([*node.body, *node.handlers, *node.orelse, *node.finalbody])
            case ast.ExceptHandler():
                head = ast.ExceptHandler(node.type, node.name, [ast.Pass()])
                yield ast.copy_location(ast.Try([ast.Pass()], [head], [], []), node)
                pending += reversed(node.body)
            case ast.Match():
                yield _evaluation(node.subject)
                pending += reversed(node.cases)
            case ast.match_case():
                pattern = ast.match_case(node.pattern, None, [ast.Pass()])
                yield ast.copy_location(ast.Match(ast.Constant(None), [pattern]), node.pattern)
                if node.guard:
                    yield _evaluation(node.guard)
                pending += reversed(node.body)
            case ast.stmt():
                yield node


def _assignment(target: ast.expr, value: ast.expr) -> ast.stmt:
    return ast.Assign([target], value, lineno=target.lineno)


def _evaluation(value: ast.expr) -> ast.stmt:
    return ast.Expr(value, lineno=value.lineno)


def _names_of_step(step: ast.stmt) -> Names:
    with suppress(*UNREADABLE):
        return _look_up(ast.unparse(step), is_assignment=isinstance(step, _ASSIGNMENTS))
    # Python refuses it, as with a late `global`. What it was meant to make still tells what it is.
    if isinstance(step, DEFINITIONS):
        return Names(bound={step.name}, definitions={step.name}, declared={step.name})
    if isinstance(step, ast.Assign) and not isinstance(step.value, ast.Constant):
        return _names_of_step(ast.Assign(step.targets, ast.Constant(None), lineno=step.lineno))
    return Names()


@lru_cache(maxsize=CACHED_CELLS)  # a class has most of its statements in common
def _look_up(code: str, *, is_assignment: bool) -> Names:
    rewriter = _Rewriter()
    if _MAY_NEED_REWRITING.search(code):
        code = ast.unparse(rewriter.visit(parse_python(code)))
    table = symtable.symtable(code, "<cell>", "exec")
    names = Names(declared=rewriter.captured)
    for symbol in table.get_symbols():
        name = symbol.get_name()
        if name == "__conditional_annotations__":  # Python 3.14 adds it for `x: int`
            continue
        if symbol.is_referenced():
            names.read.add(name)
        if symbol.is_assigned() or symbol.is_imported():
            names.bound.add(name)
        if _is_declared(symbol):
            names.declared.add(name)
        if symbol.is_namespace() and not is_assignment:
            names.definitions.add(name)
    if is_assignment:
        names.variables = set(names.bound)
    elif code.endswith(" import *"):
        names.bound.add("*")
    names.free = set(names.read)
    for child in table.get_children():
        _add_inner_scope(child, names, is_run_now=child.get_name() == "genexpr")
    return names


def _add_inner_scope(table: symtable.SymbolTable, names: Names, *, is_run_now: bool) -> None:
    for symbol in table.get_symbols():
        name = symbol.get_name()
        # Python takes the locals of a function that is called `top` for global as well.
        is_global = symbol.is_global() and not symbol.is_local()
        if is_global and is_run_now and symbol.is_assigned():  # `:=` in a comprehension
            names.bound.add(name)
            names.variables.add(name)
            continue
        if is_global and symbol.is_referenced():
            names.read.add(name)
            if name not in names.definitions:  # a function may call itself
                names.free.add(name)
        if symbol.is_assigned() or symbol.is_parameter():
            names.local.add(name)
        is_attribute = isinstance(table, symtable.Class) and symbol.is_local()
        if is_attribute or _is_declared(symbol):
            names.declared.add(name)
    for child in table.get_children():
        _add_inner_scope(child, names, is_run_now=is_run_now and child.get_name() == "genexpr")


def _is_declared(symbol: symtable.Symbol) -> bool:
    is_made = symbol.is_parameter() or symbol.is_imported() or symbol.is_namespace()
    return is_made or symbol.is_declared_global() or symbol.is_nonlocal()


class _Rewriter(ast.NodeTransformer):
    """Respells what a symbol table gets wrong, or sees differently from one Python to the next."""

    def __init__(self) -> None:
        self.captured: set[str] = set()  # by `except` and `case`, which a table takes for assigned

    def visit(self, node: ast.AST) -> ast.AST:
        match node := self.generic_visit(node):
            case ast.AugAssign(target=ast.Name() as target):  # a table misses that it is read
                return _assignment(target, ast.BinOp(target, node.op, node.value))
            case ast.ListComp() | ast.SetComp():  # since Python 3.12 these have no table
                return ast.GeneratorExp(node.elt, node.generators)
            case ast.DictComp():
                return ast.GeneratorExp(ast.Tuple([node.key, node.value]), node.generators)
            case ast.Await():  # a notebook allows it outside a function
                return node.value
            case ast.comprehension():
                node.is_async = 0
            case (
                ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                self.captured.add(name)
        return node
