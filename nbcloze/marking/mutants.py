"""Plausible wrong answers, made by changing one thing in a gap's solution."""

import ast
import random
from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz import process

from nbcloze.notebooks.cloze import Gap
from nbcloze.notebooks.master import Master, MasterCell
from nbcloze.notebooks.python import canonical, parse

_MOST_OF_A_BLANK, _MOST_OF_A_BLOCK = 10, 20
_NEAREST = 3
_SIBLINGS = [
    group.split()
    for group in (
        "head tail sample describe",
        "dropna ffill bfill drop_duplicates",
        "mean median sum std",
        "min max",
        "argmin argmax",
        "idxmin idxmax",
        "nlargest nsmallest",
        "any all",
        "exp log sqrt",
        "floor ceil",
        "zeros ones",
        "fit fit_transform transform",
        "predict predict_proba",
        "corr cov",
        "lower upper",
        "append extend",
        "keys values",
    )
]
_OPERATORS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
_ORDER_MATTERS = (ast.Sub, ast.Div, ast.FloorDiv, ast.Pow, ast.Mod, ast.MatMult)


@dataclass(frozen=True)
class Mutant:
    text: str  # for the whole gap
    line: int
    change: str


def mutants(master: Master, slot: MasterCell, gap: Gap) -> list[Mutant]:
    """Those that the master does not already declare, the same ones on every call."""
    assert slot.cloze
    source = slot.solved
    if not master.is_python or not (tree := parse(source)):
        return []
    start = slot.cloze.fill({gap: "\0"}).index("\0")
    end = len(source) - len(slot.cloze.fill({gap: "\0"}).partition("\0")[2])
    mutator = _Mutator(master, slot, tree)
    seen = {canonical(text) for text in (gap.solution, *(known.text for known in gap.known))}
    found = []
    for first, last, new in mutator.changes():
        changed = source[:first] + new + source[last:]
        tail = len(source) - end
        inside = changed.startswith(source[:start]) and changed.endswith(source[end:])
        if not inside or first >= end or last <= start or not parse(changed):
            continue
        text = changed[start : len(changed) - tail].replace(f"\n{gap.indent or ''}", "\n")
        if text.strip() and canonical(text) not in seen:
            seen.add(canonical(text))
            line = gap.line + source.count("\n", start, max(first, start))
            old, new = (gap.solution, text) if gap.is_blank else (source[first:last], new)
            found.append(Mutant(text, line, f"{old} -> {new}"))
    most = _MOST_OF_A_BLANK if gap.is_blank else _MOST_OF_A_BLOCK
    return random.Random(0).sample(found, most) if len(found) > most else found


class _Mutator:
    def __init__(self, master: Master, slot: MasterCell, tree: ast.Module) -> None:
        self.source, self.tree = slot.solved, tree
        self.lines = self.source.split("\n")
        earlier = [parse(c.solved) for c in master.cells[: slot.index] if c.kind == "code"]
        self.earlier = [node for tree in earlier if tree for node in ast.walk(tree)]

    def changes(self) -> Iterator[tuple[int, int, str]]:
        """Each a range of the source, and what to put there."""
        callees = {node.func for node in ast.walk(self.tree) if isinstance(node, ast.Call)}
        quoted = {
            n for f in ast.walk(self.tree) if isinstance(f, ast.JoinedStr) for n in ast.walk(f)
        }
        for node in ast.walk(self.tree):
            if isinstance(node, ast.expr | ast.AugAssign) and node not in quoted:
                first, last = self.span(node)
                for text in self.variants(node, is_callee=node in callees):
                    yield first, last, text

    def variants(self, node: ast.expr | ast.AugAssign, *, is_callee: bool) -> Iterator[str]:
        match node:
            case ast.Constant(value=bool(flag)):
                yield str(not flag)
            case ast.Constant(value=int(number)):
                yield from map(str, (number + 1, number - 1, number * 2))
            case ast.Constant(value=float(number)):
                yield from (f"{near:.6g}" for near in (number * 1.25, number / 2, number + 1))
            case ast.Constant(value=str(text)):
                quote = self.text(node)[-1]
                yield from (quote + other + quote for other in _nearest(text, self.strings()))
            case ast.Name(id=name, ctx=ast.Load()):
                yield from _siblings(name)
                if not is_callee and name in (names := self.variables(node)):
                    yield from _nearest(name, names)
            case ast.Attribute(attr=name, ctx=ast.Load()):
                yield from (self.text(node)[: -len(name)] + other for other in _siblings(name))
            case ast.Call(args=[one, other, *_]):
                yield self.swapped(node, one, other)
            case ast.UnaryOp(operand=operand):
                yield self.text(operand)
            case ast.BinOp(left=left, op=operator, right=right):
                yield from self.with_other_operators(node, operator, left, right)
                if isinstance(operator, _ORDER_MATTERS):
                    yield self.swapped(node, left, right)
            case (
                ast.Compare(left=left, ops=[operator], comparators=[right])
                | ast.BoolOp(op=operator, values=[left, right])
                | ast.AugAssign(target=left, op=operator, value=right)
            ):
                yield from self.with_other_operators(node, operator, left, right)

    def with_other_operators(
        self, node: ast.AST, operator: ast.AST, left: ast.expr, right: ast.expr
    ) -> Iterator[str]:
        (first, last), gap = self.span(node), slice(self.span(left)[1], self.span(right)[0])
        for other in _OPERATORS.get(type(operator), ()):
            between = self.source[gap].replace(_symbol(operator), _symbol(other()), 1)
            yield self.source[first : gap.start] + between + self.source[gap.stop : last]

    def swapped(self, node: ast.AST, one: ast.expr, other: ast.expr) -> str:
        (first, last), (a, b), (c, d) = self.span(node), self.span(one), self.span(other)
        source = self.source
        return source[first:a] + source[c:d] + source[b:c] + source[a:b] + source[d:last]

    def variables(self, place: ast.expr) -> set[str]:
        own = [n for n in ast.walk(self.tree) if getattr(n, "lineno", place.lineno) < place.lineno]
        stored = [
            n for n in (*self.earlier, *own) if isinstance(getattr(n, "ctx", None), ast.Store)
        ]
        names = {node.id for node in stored if isinstance(node, ast.Name)}
        return names | {node.arg for node in own if isinstance(node, ast.arg)}

    def strings(self) -> set[str]:
        nodes = (*self.earlier, *ast.walk(self.tree))
        values = (node.value for node in nodes if isinstance(node, ast.Constant))
        return {text for text in values if isinstance(text, str) and text.isidentifier()}

    def text(self, node: ast.AST) -> str:
        return self.source[slice(*self.span(node))]

    def span(self, node: ast.AST) -> tuple[int, int]:
        def offset(line: int, column: int) -> int:
            above = sum(len(text) + 1 for text in self.lines[: line - 1])
            return above + len(self.lines[line - 1].encode()[:column].decode())

        at = vars(node)
        return offset(at["lineno"], at["col_offset"]), offset(
            at["end_lineno"], at["end_col_offset"]
        )


def _siblings(name: str) -> list[str]:
    return [other for group in _SIBLINGS if name in group for other in group if other != name]


def _nearest(name: str, others: set[str]) -> list[str]:
    return [match[0] for match in process.extract(name, sorted(others - {name}), limit=_NEAREST)]


def _symbol(operator: ast.AST) -> str:
    x = ast.Name("X")
    if isinstance(operator, ast.operator):
        return ast.unparse(ast.BinOp(x, operator, x)).strip("X ")
    if isinstance(operator, ast.boolop):
        return ast.unparse(ast.BoolOp(operator, [x, x])).strip("X ")
    assert isinstance(operator, ast.cmpop)
    return ast.unparse(ast.Compare(x, [operator], [x])).strip("X ")
