"""The imports in a piece of code."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from nbcloze.analysis.syntax import CACHED_CELLS, all_nodes


@dataclass(frozen=True)
class Import:
    """One name that an import statement binds."""

    name: str  # "*" for a star import
    module: str  # that is loaded; empty in `from . import name`
    target: str  # what the name stands for: "os" in `import os.path`, "os.sep" if that is taken

    @property
    def path(self) -> str:
        """The longest dotted name that the statement spells."""
        return max(self.module, self.target, key=len)


@lru_cache(maxsize=CACHED_CELLS)
def find_imports(source: str) -> tuple[Import, ...]:
    """All of a cell's, those in functions too."""
    if "import" not in source:
        return ()
    return tuple(imports_among(all_nodes(source)))


def imported_names(source: str) -> set[str]:
    return {each.name for each in find_imports(source)}


def imports_among(nodes: Iterable[ast.AST]) -> list[Import]:
    """Those of the nodes that are import statements themselves."""
    found = []
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                target = alias.name if alias.asname else alias.name.partition(".")[0]
                found.append(Import(alias.asname or target, alias.name, target))
        elif isinstance(node, ast.ImportFrom):
            module = node.module or ""
            for alias in node.names:
                found.append(Import(alias.asname or alias.name, module, f"{module}.{alias.name}"))
    return found
