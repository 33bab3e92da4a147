"""Python's own parser, made safe to call from the threads that grade side by side."""

import ast
import threading
import warnings

# What Python's own tools raise for code that is broken, or nested too deeply for them.
UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)

# Python 3.11.7 counts a tree's depth in one place for all threads. If the garbage collector lets a
# second thread parse in the meantime, it raises "AST constructor recursion depth mismatch".
_ONE_AT_A_TIME = threading.RLock()

# Parsing warns of things such as "\d", which is the kernel's business.
warnings.filterwarnings("ignore", module="<cell>|<test>")


def parse_python(code: str, file: str = "<cell>") -> ast.Module:
    """A new tree of plain Python. Use it in place of `ast.parse`."""
    with _ONE_AT_A_TIME:
        return ast.parse(code, file)
