"""A cell as Python itself would write it: the same code, with nothing of its author's own."""

import ast
import builtins
import re
from contextlib import suppress
from functools import lru_cache

from nbcloze import limits
from nbcloze.analysis.parser import UNREADABLE, parse_python
from nbcloze.analysis.syntax import CACHED_CELLS
from nbcloze.analysis.tokens import without_comments

# Valid Python that IPython takes for a pasted prompt, or that Python warns of as it parses.
_READ_AS_WRITTEN = re.compile(
    r"""^\s*(>>>|\.\.\.|In \[) | \\[^\\'"abfnrtv\n] | \b\d+(and|else|for|if|in|is|not|or)\b""",
    re.MULTILINE | re.VERBOSE,
)


@lru_cache(maxsize=CACHED_CELLS)
def canonical_text(source: str) -> str | None:
    """Text that runs exactly as the cell does in IPython, or None if that is in any doubt."""
    code = without_comments(source)
    if len(source) > limits.ANALYSED_CELL or _READ_AS_WRITTEN.search(code):
        return None
    with suppress(*UNREADABLE):
        tree = parse_python(source)
        if not tree.body or _may_be_a_magic(source, tree):
            return None
        silence = ";" if code.rstrip().endswith(";") else ""  # it hides the cell's value
        text = f"#\n{ast.unparse(tree)}{silence}"  # IPython looks for no magic in two lines
        is_same = ast.dump(parse_python(text)) == ast.dump(tree)
        return text if is_same and not _READ_AS_WRITTEN.search(text) else None
    return None


def _may_be_a_magic(source: str, tree: ast.Module) -> bool:
    """As `pwd` and `ls -l` are, in a cell of one line."""
    match tree.body:
        case [ast.Expr(ast.Call(ast.Attribute()))]:
            return False
        case [ast.Expr(ast.Call(ast.Name(name)))] if hasattr(builtins, name):
            return False
        case [ast.Expr()]:
            return len(source.strip().splitlines()) == 1
    return False
