"""Decides whether a checked table's row order matters: it does if the master's answer sorts."""

import ast
from collections.abc import Iterator, Sequence

from nbcloze.analysis.statements import statements
from nbcloze.analysis.syntax import parse
from nbcloze.kernel.comparison import Order
from nbcloze.master.model import MasterCell

_SORTS = {"sort_values", "sort_index", "nlargest", "nsmallest"}
_ARRANGES = {"sorted", "sort", "argsort", "reindex", "sortlevel"}
# These set an order of their own, so a sort that comes before them is not what is checked.
_REORDERS = {"groupby", "value_counts", "pivot", "pivot_table", "crosstab", "corr", "describe"}


def order_of(checked: ast.expr, answers: Sequence[MasterCell]) -> Order:
    calls = [*_calls(checked)]
    wanted = _names(checked)
    for statement in reversed([each for cell in answers for each in statements(cell.solved)]):
        if statement.writes & wanted and (tree := parse(statement.source)):
            calls += _calls(tree)
            wanted = (wanted - statement.binds) | _names(tree)
    sorts = [call for call in calls if _name(call) in _SORTS]
    if any(_name(call) in _ARRANGES for call in calls) or any(map(_settles_ties, sorts)):
        return Order.EXACT
    return Order.SORTED if sorts else Order.ANY


def _upstream(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes whose order can reach the value of `node`."""
    yield node
    if not (isinstance(node, ast.Call) and _name(node) in _REORDERS):
        for child in ast.iter_child_nodes(node):
            yield from _upstream(child)


def _calls(tree: ast.AST) -> Iterator[ast.Call]:
    return (node for node in _upstream(tree) if isinstance(node, ast.Call))


def _names(tree: ast.AST) -> set[str]:
    names = (node for node in _upstream(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def _name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _settles_ties(sort: ast.Call) -> bool:
    """Whether it sorts by several keys, or sorts the columns."""
    arguments = [*sort.args, *(keyword.value for keyword in sort.keywords)]
    several = any(isinstance(each, ast.List) and len(each.elts) > 1 for each in arguments)
    return several or any(keyword.arg == "axis" for keyword in sort.keywords)
