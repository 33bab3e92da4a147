"""IPython's own syntax as plain Python, read by IPython, with every line in its place."""

import ast
import re
from contextlib import suppress
from typing import Any

from nbcloze.analysis.parser import UNREADABLE, parse_python

# The body of these cell magics is Python that runs in the notebook's namespace.
_PYTHON_MAGIC = re.compile(r"%%(time|capture|prun)\b")
_TIMED_LINE = re.compile(r"^([ \t]*)%time ")
_MOST_WORK = 2_000_000  # characters; the cell is read again for each magic in it


def as_python(source: str) -> str:
    """The cell for analysis. Unlike IPython's result, it shows what `%time` and `%%capture` run."""
    blank_lines, lines = _cleaned_lines(source)
    if lines and is_cell_magic(lines[0]):
        body = lines[1:] if _PYTHON_MAGIC.match(lines[0]) else []
        lines = ["get_ipython()\n", *body]
    lines = [_TIMED_LINE.sub(r"\1pass; ", line) for line in lines]  # as wide, so columns stay
    return blank_lines + _with_calls(lines)


def as_runnable(source: str) -> str:
    """The cell for running: each magic is a real call, and a cell magic is one call on line 1."""
    with suppress(SyntaxError):
        parse_python(source)
        return source
    blank_lines, lines = _cleaned_lines(source.removesuffix("\n"))
    if lines and is_cell_magic(lines[0]):
        return str(_transformer().transform_cell(source))
    return blank_lines + _with_calls(lines)


def is_cell_magic(source: str) -> bool:
    return source.lstrip().startswith("%%")


def command_of(line: str) -> str:
    """What a line gives to the shell or a magic: `ls -l` for `!ls -l`. Other lines stay whole."""
    line = line.strip()
    with suppress(*UNREADABLE, LookupError):
        match parse_python(as_runnable(line)).body:
            case [ast.Expr(ast.Call(ast.Attribute(attr="system" | "run_line_magic")) as call)]:
                if line != as_runnable(line):
                    return " ".join(map(ast.literal_eval, call.args)).strip()
    return line


def _transformer() -> Any:
    from IPython.core.inputtransformer2 import TransformerManager  # slow, and seldom needed

    return TransformerManager()


def _cleaned_lines(source: str) -> tuple[str, list[str]]:
    """The empty lines at the top, and the rest without pasted prompts and common indentation."""
    lines = [f"{line}\n" for line in source.split("\n")]
    start = next((at for at, line in enumerate(lines) if line.strip()), len(lines))
    lines = lines[start:]
    for clean_up in _transformer().cleanup_transforms:
        lines = clean_up(lines)
    return "\n" * start, lines


def _with_calls(lines: list[str]) -> str:
    """Each line magic, shell command and request for help becomes the call that it means."""
    transformer = _transformer()
    for _ in range(_MOST_WORK // (sum(map(len, lines)) + 1)):
        changed, transformed = transformer.do_one_token_transform(lines)
        if not changed:
            break
        lines = _padded(transformed, lines)
    return "".join(lines)


def _padded(new: list[str], old: list[str]) -> list[str]:
    """A magic that was continued with backslashes has become one line."""
    differing = (at for at, line in enumerate(new) if line != old[at])
    end = next(differing, 0) + 1
    padding = ["\n"] * (len(old) - len(new))
    return new[:end] + padding + new[end:]
