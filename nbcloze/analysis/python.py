"""What can be told from a cell's code without running it."""

import ast
import builtins
import re
import textwrap
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from nbcloze import limits
from nbcloze.analysis.ipython import as_python

# Unlike `tokenize`, it reads broken code, and f-strings alike in every Python. A string need not
# close, or the search would start again at each quote.
STRING_OR_COMMENT = r"""((['"])\2\2(?s:.*?)(?:\2\2\2|\Z)|(['"])(?:\\.|(?!\3).)*\3?)|#.*"""
_STRING_OR_COMMENT = re.compile(STRING_OR_COMMENT)
_CACHED = 4096  # more than the cells of a notebook, which matching goes through many times
_BUILTINS = frozenset(vars(builtins))
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOCAL = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

# Parsing warns of things such as "\d", which is the kernel's business.
warnings.filterwarnings("ignore", module="<cell>|<test>")


@lru_cache(maxsize=256)  # trees are large
def parse(source: str) -> ast.Module | None:
    """The syntax tree, with IPython's own syntax as the calls that it means. Do not change it."""
    if len(source) > limits.ANALYSED_CELL:
        return None
    for read in (str, as_python):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError, LookupError):
            return ast.parse(read(source), "<cell>")
    return None


@lru_cache(maxsize=_CACHED)
def without_comments(source: str) -> str:
    return _STRING_OR_COMMENT.sub(r"\1", source)


def bare_code(source: str) -> str:
    """Without strings either, but with every line in its place."""
    return _STRING_OR_COMMENT.sub(lambda found: " " + "\n" * found[0].count("\n"), source)


@lru_cache(maxsize=1024)
def squeeze(text: str) -> str:
    return "".join(text.split()).replace("'", '"')


@lru_cache(maxsize=_CACHED)
def essence(source: str) -> str:
    """The code without its comments, spacing and style of quotes."""
    return squeeze(without_comments(source))


@lru_cache(maxsize=_CACHED)
def effect(source: str) -> str:
    """The code without its comments and empty lines. Unlike `essence`, it keeps indentation."""
    lines = without_comments(source).replace("'", '"').split("\n")
    return "\n".join(line.rstrip() for line in lines if line.strip())


def canonical(source: str) -> str:
    """Text that is equal for equal code, however it is laid out."""
    with suppress(RecursionError, ValueError):
        if tree := parse(source.strip()):
            return ast.unparse(tree)
    return source.strip()


@lru_cache(maxsize=_CACHED)
def binds(source: str) -> frozenset[str]:
    """The global names that the cell assigns, defines, imports or deletes."""
    tree = parse(source)
    return bound_by(tree) if tree else frozenset()


def bound_by(tree: ast.AST) -> frozenset[str]:
    names, pending = set(), [tree]
    while pending:
        match node := pending.pop():
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
                names.add(name)
            case ast.alias(name=name, asname=alias):
                names.add(alias or name.partition(".")[0])
        if isinstance(node, _SCOPES):
            names.add(node.name)
        elif not isinstance(node, _LOCAL):
            pending.extend(ast.iter_child_nodes(node))
    return frozenset(names)


@lru_cache(maxsize=_CACHED)
def reads(source: str) -> frozenset[str]:
    nodes = ast.walk(parse(source) or ast.Pass())
    return frozenset(n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))


@lru_cache(maxsize=_CACHED)
def changes(source: str) -> frozenset[str]:
    """The names of objects that are changed in place, as in `model.fit(X)` or `table["a"] = 1`."""
    names = set()
    for node in ast.walk(parse(source) or ast.Pass()):
        match node:
            case (
                ast.Expr(value=ast.Call(func=ast.Attribute(value=changed)))
                | ast.Subscript(value=changed, ctx=ast.Store() | ast.Del())
                | ast.Attribute(value=changed, ctx=ast.Store() | ast.Del())
            ):
                while isinstance(changed, ast.Attribute | ast.Subscript):
                    changed = changed.value
                if isinstance(changed, ast.Name):
                    names.add(changed.id)
    return frozenset(names)


@lru_cache(maxsize=_CACHED)
def imports(source: str) -> frozenset[str]:
    """The names that the cell's imports bind."""
    nodes = ast.walk(parse(source) or ast.Pass())
    found = (bound_by(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
    return frozenset[str]().union(*found)


def needs(source: str) -> frozenset[str]:
    """The names that other cells must have defined."""
    return free_names(source) - _BUILTINS


@lru_cache(maxsize=_CACHED)
def free_names(source: str) -> frozenset[str]:
    """The names that the cell reads before it has bound them, builtins included."""
    needed, known = set[str](), set[str]()
    for statement in (parse(source) or ast.Module([], [])).body:
        nodes = list(ast.walk(statement))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        own = {node.arg for node in nodes if isinstance(node, ast.arg)}
        own |= {node.id for node in names if not isinstance(node.ctx, ast.Load)}
        if isinstance(statement, ast.Assign | ast.AugAssign):
            own -= bound_by(statement)  # as in `data = data.dropna()`
        else:
            own |= bound_by(statement)
        if not isinstance(statement, _SCOPES):
            updated = (node.target for node in nodes if isinstance(node, ast.AugAssign))
            needed |= {node.id for node in updated if isinstance(node, ast.Name)} - known
        needed |= {node.id for node in names if isinstance(node.ctx, ast.Load)} - own - known
        known |= bound_by(statement)
    return frozenset(needed)


def replace_statements(source: str, replacement: Callable[[ast.stmt], str | None]) -> str:
    """Swap each statement for which `replacement` gives code, keeping the line numbers."""
    if source.lstrip("\n")[:1] in (" ", "\t"):
        source = textwrap.dedent(source)  # as IPython does, or the columns would be off
    lines = [line.encode() for line in source.split("\n")]  # columns count bytes
    found, pending = [], list[ast.AST]([parse(source) or ast.Module([], [])])
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt) and (code := replacement(node)) is not None:
            found.append((node, code))
        else:
            pending.extend(ast.iter_child_nodes(node))
    for node, code in sorted(found, key=lambda f: (f[0].lineno, f[0].col_offset), reverse=True):
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
        last = (node.end_lineno or node.lineno) - 1
        rest = lines[last][node.end_col_offset :]
        kept = rest if rest.lstrip().startswith(b";") else b""
        line = lines[first][: node.col_offset] + code.encode() + kept
        lines[first : last + 1] = [line] + [b""] * (last - first)
    return b"\n".join(lines).decode()
