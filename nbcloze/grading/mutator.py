"""Makes the small mistakes that a student could make in a piece of code."""

import ast
import re
from collections.abc import Iterable, Iterator

from rapidfuzz.fuzz import ratio

from nbcloze.analysis.names import cell_names, read_names
from nbcloze.analysis.scopes import loop_variables, names_in, parameters
from nbcloze.analysis.syntax import parse
from nbcloze.analysis.tokens import without_comments
from nbcloze.master.model import GUARD_ID, Master, MasterCell

_NEAREST = 3
_ALIKE = 65  # per cent, for two names that share no word


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FUNCTIONS = _groups("min max sum len, any all, floor ceil, exp log sqrt, sin cos")
_METHODS = _groups(
    """head tail sample describe, dropna ffill bfill drop_duplicates, value_counts count nunique,
    mean median sum std, min max, argmin argmax, idxmin idxmax, nlargest nsmallest, any all,
    exp log sqrt, sin cos, floor ceil, zeros ones, hstack vstack, corr cov, fit transform,
    predict predict_proba, lower upper, startswith endswith, append extend, keys values"""
)
_SETTINGS = _groups("linear poly rbf, index columns all, random k-means++, left right inner outer")
_DROPPED = _names("abs sorted reversed sqrt")  # calls that a student may forget
_SYMMETRIC = _names(
    """min max minimum maximum add multiply dot gcd lcm hypot dist isclose allclose array_equal
    logical_and logical_or accuracy_score f1_score mean_squared_error mean_absolute_error"""
)
_SIGNLESS = _names("abs fabs absolute square norm hypot count_nonzero")
# In a block these are the student's own choice, so no test should depend on them.
_FREE_CALLS = _names(
    """print display warn seed manual_seed default_rng RandomState Random figure legend grid title
    suptitle xlabel ylabel set_title set_xlabel set_ylabel show tight_layout"""
)
_FREE_KEYWORDS = _names(
    """random_state seed verbose n_jobs figsize dpi color cmap marker linestyle linewidth fontsize
    label title xlabel ylabel"""
)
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
_COMPREHENSION = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Mutator:
    """Proposes small changes to the solution of one answer cell."""

    def __init__(self, master: Master, slot: MasterCell, tree: ast.Module) -> None:
        self.source, self.tree = slot.solved, tree
        self.lines = self.source.split("\n")
        above = master.cells[: slot.index]
        code = [cell.solved for cell in above if cell.kind == "code" and cell.id != GUARD_ID]
        self.earlier = [earlier for source in code if (earlier := parse(source))]
        self.earlier_variables = {name for source in code for name in cell_names(source).variables}
        self.parents = {c: node for node in ast.walk(tree) for c in ast.iter_child_nodes(node)}

    def changes(self, *, everywhere: bool) -> Iterator[tuple[ast.AST, str]]:
        """Each a piece of the code, and what to put in its place."""
        for node in ast.walk(self.tree):
            around = [node, *self.ancestors(node)]
            if any(isinstance(each, ast.JoinedStr) for each in around):
                continue  # Python 3.11 does not give true positions inside an f-string
            if isinstance(node, ast.expr | ast.stmt) and (
                everywhere or not any(map(self.is_free, around))
            ):
                yield from ((node, text) for text in self.variants(node))

    def describe(self, node: ast.AST, new: str) -> tuple[str, str]:
        """Before and after, with enough code around to tell the place from others on its line."""
        line = without_comments(self.lines[vars(node)["lineno"] - 1])
        first, last = self.span(node)
        for shown in (node, *self.ancestors(node)):
            if not hasattr(shown, "lineno"):
                continue
            places = re.findall(rf"(?<!\w){re.escape(self.text(shown))}(?!\w)", line)
            if len(places) < 2 or isinstance(shown, ast.stmt):
                break
        start, end = self.span(shown)
        if shown is not node and "\n" in self.text(shown):
            return self.text(node), new
        return self.text(shown), self.source[start:first] + new + self.source[last:end]

    def is_free(self, node: ast.AST) -> bool:
        parent = self.parents.get(node)
        if node in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            return True
        match node:
            case ast.Raise() | ast.Assert() | ast.Expr(value=ast.Constant()):
                return True
            case ast.Expr(value=ast.Call() as call) | (ast.Call() as call):
                is_text_method = _callee(call) == "title" and not call.args
                return _callee(call) in _FREE_CALLS and not is_text_method
            case ast.keyword(arg=name):
                return name in _FREE_KEYWORDS
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=1)):
                # As a size, any negative number will do. As an axis, so may 1.
                is_axis = isinstance(parent, ast.keyword) and parent.arg in ("axis", "dim")
                return is_axis or "reshape" in map(_callee, self.ancestors(node))
        return False

    def variants(self, node: ast.expr | ast.stmt) -> Iterator[str]:
        match node:
            case ast.Constant():
                yield from self.other_constants(node)
            case ast.Name(id=name, ctx=ast.Load()):
                own, others = self.variables(node)
                if name in own and len(own) > 1:  # in a function, its own are the likelier slip
                    yield from _nearest(name, own)
                elif name in own | others:
                    alike = _alike(name, others) - {name}
                    yield from _nearest(name, alike or others & read_names(self.source))
                else:
                    yield from _siblings(name, [*_FUNCTIONS, *self.functions()])[:_NEAREST]
            case ast.Attribute(attr=name, ctx=ast.Load()):
                owner = self.text(node)[: -len(name)]
                yield from (owner + other for other in _siblings(name, _METHODS))
            case ast.Call(args=[one, other, *_]) if _callee(node) not in _SYMMETRIC:
                yield self.swapped(node, one, other)
            case ast.Call(args=[only]) if _callee(node) in _DROPPED:
                text = self.text(only)
                yield text if isinstance(only, ast.Name) else f"({text})"
            case ast.Expr(value=ast.Call()):
                yield "pass"
            case ast.UnaryOp(op=ast.USub() | ast.Not() | ast.Invert()):
                yield re.sub(r"^(-|~|not)\s*", "", self.text(node))
            case ast.BinOp(left=left, op=operator, right=right):
                yield from self.with_other_operators(node, operator, left, right)
                if isinstance(operator, _ORDER_MATTERS) and not self.is_signless(node):
                    yield ast.unparse(ast.BinOp(right, operator, left))
            case (
                ast.Compare(left=left, ops=[operator], comparators=[right])
                | ast.BoolOp(op=operator, values=[left, right, *_])
                | ast.AugAssign(target=left, op=operator, value=right)
            ):
                yield from self.with_other_operators(node, operator, left, right)

    def other_constants(self, node: ast.Constant) -> Iterable[str]:
        match node.value:
            case bool(flag):
                return [str(not flag)]
            case int(number):
                return map(str, (number + 1, number - 1, number * 2))
            case float(number):
                nearby = (number * 1.25, number / 2, number + 1)
                return (f"{near:.6g}" for near in nearby if near != number)
            case str(text):
                quote = self.text(node)[-1]
                others = _siblings(text, _SETTINGS) or _nearest(text, _alike(text, self.strings()))
                return (quote + other + quote for other in others)
        return ()

    def is_signless(self, node: ast.BinOp) -> bool:
        """Whether it is a difference whose sign is thrown away."""
        match node.op, self.parents[node]:
            case ast.Sub(), ast.BinOp(op=ast.Pow(), right=ast.Constant(value=2)):
                return True
            case ast.Sub(), parent:
                return _callee(parent) in _SIGNLESS
        return False

    def with_other_operators(
        self, node: ast.AST, operator: ast.AST, left: ast.expr, right: ast.expr
    ) -> Iterator[str]:
        first, last = self.span(node)
        gap = slice(self.span(left)[1], self.span(right)[0])
        for other in _OPERATORS.get(type(operator), ()):
            between = self.source[gap].replace(_symbol(operator), _symbol(other()), 1)
            yield self.source[first : gap.start] + between + self.source[gap.stop : last]

    def swapped(self, node: ast.AST, one: ast.expr, other: ast.expr) -> str:
        first, last = self.span(node)
        one_start, one_end = self.span(one)
        other_start, other_end = self.span(other)
        before, after = self.source[first:one_start], self.source[other_end:last]
        between = self.source[one_end:other_start]
        return before + self.text(other) + between + self.text(one) + after

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while parent := self.parents.get(node):
            yield parent
            node = parent

    def variables(self, place: ast.expr) -> tuple[set[str], set[str]]:
        """Those that have a value at this place: the local ones, and the notebook's."""
        own: set[str] = set()
        for scope in self.ancestors(place):
            if isinstance(scope, _COMPREHENSION) and place not in ast.walk(scope.generators[0]):
                own.update(*map(loop_variables, scope.generators))
            elif isinstance(scope, ast.Lambda):
                own |= parameters(scope)
            elif isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef):
                own |= parameters(scope) | names_in(scope.body, above_line=place.lineno).variables
        others = (
            self.earlier_variables | names_in(self.tree.body, above_line=place.lineno).variables
        )
        return own - {"self", "_"}, others - {"_"}

    def functions(self) -> Iterator[list[str]]:
        """Those that each earlier cell defines."""
        for tree in self.earlier:
            yield [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]

    def strings(self) -> set[str]:
        nodes = (node for tree in (*self.earlier, self.tree) for node in ast.walk(tree))
        values = (node.value for node in nodes if isinstance(node, ast.Constant))
        return {text for text in values if isinstance(text, str) and text.isidentifier()}

    def text(self, node: ast.AST) -> str:
        return self.source[slice(*self.span(node))]

    def span(self, node: ast.AST) -> tuple[int, int]:
        def offset(line: int, column: int) -> int:
            above = sum(len(text) + 1 for text in self.lines[: line - 1])
            return above + len(self.lines[line - 1].encode()[:column].decode())

        at = vars(node)
        start = offset(at["lineno"], at["col_offset"])
        end = offset(at["end_lineno"], at["end_col_offset"])
        return start, end


def _callee(node: ast.AST) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def _siblings(name: str, groups: list[list[str]]) -> list[str]:
    return [other for group in groups if name in group for other in group if other != name]


def _alike(name: str, others: set[str]) -> set[str]:
    """Those that could be taken for this one."""
    words = {*name.split("_")} - {""}
    return {each for each in others if words & {*each.split("_")} or ratio(name, each) >= _ALIKE}


def _nearest(name: str, others: set[str]) -> list[str]:
    return sorted(others - {name}, key=lambda other: (-ratio(name, other), other))[:_NEAREST]


def _symbol(operator: ast.AST) -> str:
    x = ast.Name("X")
    if isinstance(operator, ast.operator):
        return ast.unparse(ast.BinOp(x, operator, x)).strip("X ")
    if isinstance(operator, ast.boolop):
        return ast.unparse(ast.BoolOp(operator, [x, x])).strip("X ")
    assert isinstance(operator, ast.cmpop)
    return ast.unparse(ast.Compare(x, [operator], [x])).strip("X ")
