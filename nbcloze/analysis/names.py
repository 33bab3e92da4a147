"""Which global names a cell binds, reads and changes. A cell that does not parse has none."""

import ast
import builtins
from functools import lru_cache

from nbcloze.analysis.scopes import Names, names_in
from nbcloze.analysis.syntax import CACHED_CELLS, all_nodes, top_level

_BUILTINS = frozenset(vars(builtins))


@lru_cache(maxsize=256)
def cell_names(source: str) -> Names:
    return names_in(top_level(source))


@lru_cache(maxsize=CACHED_CELLS)
def bound_names(source: str) -> frozenset[str]:
    """Those that the cell assigns, defines, imports or deletes."""
    return frozenset(cell_names(source).bound)


@lru_cache(maxsize=CACHED_CELLS)
def read_names(source: str) -> frozenset[str]:
    """Those that the cell or its functions read, whichever cell has bound them."""
    return frozenset(cell_names(source).read)


@lru_cache(maxsize=CACHED_CELLS)
def free_names(source: str) -> frozenset[str]:
    """Those that the cell reads before it has bound them, builtins included."""
    return frozenset(cell_names(source).free)


def needed_names(source: str) -> frozenset[str]:
    """Those that other cells must have defined."""
    return free_names(source) - _BUILTINS


@lru_cache(maxsize=CACHED_CELLS)
def changed_names(source: str) -> frozenset[str]:
    """Those whose objects are changed in place, as in `model.fit(X)` or `table["a"] = 1`."""
    names = set()
    for node in all_nodes(source):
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
