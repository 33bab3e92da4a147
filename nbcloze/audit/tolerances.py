"""Finds tolerances that the master only just meets, where rounding could fail a student."""

import ast
import copy
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from nbcloze.analysis.syntax import replace_statements
from nbcloze.grading.answer_key import Check
from nbcloze.kernel.expect import Expectation
from nbcloze.master.model import Master, Role

_SAFE_SHARE = 0.8  # of a tolerance
_SAFE_MARGIN = 0.002  # from a bound, as a share of it
_TOLERANCES = {"atol", "rtol", "abs_tol", "rel_tol", "delta", "abs", "rel"}


def knife_edges(checks: Iterable[Check]) -> Iterator[str]:
    for number, check in enumerate(checks, 1):
        name = repr(check.wanted.label) if check.wanted.label else number
        is_tiny = isinstance(check.masters, float) and check.masters and check.wanted.accepts(0.0)
        if is_tiny and check.wanted.within is None and check.wanted.at_most is None:
            yield f"check {name} cannot tell its value from 0; give it `within`"
        if not _tightened(check.wanted, check.masters).accepts(check.masters):
            yield f"the master only just passes check {name}"


def with_tighter_asserts(master: Master) -> Master | None:
    """The master with the tolerances and bounds of its plain tests moved in, if it has any."""
    cells = tuple(
        replace(cell, source=replace_statements(cell.source, _tighter))
        if cell.role is Role.TEST and master.is_python
        else cell
        for cell in master.cells
    )
    changed = any(new.source != old.source for new, old in zip(cells, master.cells, strict=True))
    return replace(master, cells=cells) if changed else None


def _tightened(wanted: Expectation, value: object) -> Expectation:
    def moved(bound: float | None, direction: int) -> float | None:
        # A count is exact, and so is a value at the end of its range, such as a share of 1.
        if bound is None or isinstance(value, int) or (value == bound and bound.is_integer()):
            return bound
        return _moved(bound, direction)

    return replace(
        wanted,
        within=None if wanted.within is None else wanted.within * _SAFE_SHARE,
        at_least=moved(wanted.at_least, 1),
        at_most=moved(wanted.at_most, -1),
    )


def _moved(bound: float, direction: int) -> float:
    return bound + direction * abs(bound) * _SAFE_MARGIN


def _tighter(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assert():
            pass
        case ast.Expr(value=ast.Call(func=function)) if "assert" in ast.unparse(function):
            pass
        case _:
            return None
    tighter = copy.deepcopy(statement)
    for node in ast.walk(tighter):
        match node:
            case ast.keyword(arg=name, value=limit) if name in _TOLERANCES:
                _cut(limit)
    match tighter:  # a comparison further in may be a part of the value, as in `sum(x > 0.5)`
        case ast.Assert(test=ast.BoolOp(values=claims)):
            for claim in claims:
                _narrow(claim)
        case ast.Assert(test=claim):
            _narrow(claim)
    return code if (code := ast.unparse(tighter)) != ast.unparse(statement) else None


def _narrow(claim: ast.expr) -> None:
    if not isinstance(claim, ast.Compare):
        return
    for sides, operator in zip(pairwise([claim.left, *claim.comparators]), claim.ops, strict=True):
        if not isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
            continue
        low, high = sides if isinstance(operator, ast.Lt | ast.LtE) else sides[::-1]
        if any(map(_is_distance, ast.walk(low))):
            _cut(high)
            continue
        for side, direction in ((low, 1), (high, -1)):
            match side:
                case ast.Constant(value=float(bound)) if not bound.is_integer():
                    side.value = float(f"{_moved(bound, direction):g}")


def _is_distance(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=function, args=[ast.BinOp(op=ast.Sub())]):
            return ast.unparse(function).endswith(("abs", "norm"))
    return False


def _cut(limit: ast.expr) -> None:
    if isinstance(limit, ast.Constant) and isinstance(limit.value, int | float) and limit.value:
        limit.value = float(f"{limit.value * _SAFE_SHARE:g}")
