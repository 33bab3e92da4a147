"""Leading paths from the student's own machine to the files beside the notebook.

A path may be put together in any way and read by any library, so each argument of each call is
looked at as the cell runs. The grader asks for this only after a run without it has failed.
"""

import ast
import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any

from nbcloze.kernel.spec import HELPER

ELSEWHERE = r"/(?:content|kaggle|Users|home|tmp|mnt|Volumes)\b|[A-Za-z]:[\\/]|~[\\/]|\.\.[\\/]"
_UPLOADED_AGAIN = re.compile(r" ?\(\d+\)(?=\.\w+$)")
_LONGEST_PATH = 1000
_PATH_METHODS = {
    "exists", "glob", "is_dir", "is_file", "iterdir", "mkdir", "open", "read_bytes", "read_text",
    "rglob", "stat", "write_bytes", "write_text",
}  # fmt: skip


class Relocator(ast.NodeTransformer):
    """Passes the arguments of calls through `relocated`, while it is switched on."""

    is_on = False

    def __init__(self) -> None:
        self._work = Path.cwd()

    def visit(self, node: ast.AST) -> Any:
        return super().visit(node) if self.is_on else node

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        node.args = [_wrapped(argument) for argument in node.args]
        for keyword in node.keywords:
            keyword.value = _wrapped(keyword.value)
        if isinstance(node.func, ast.Attribute) and node.func.attr in _PATH_METHODS:
            node.func.value = _wrapped(node.func.value)
        return node

    def relocated(self, value: Any) -> Any:
        is_text = type(value) is str
        if not is_text and not issubclass(type(value), PurePath):
            return value
        place = self._place(os.fspath(value))
        return value if place is None else str(place) if is_text else place

    def uploaded(self) -> dict[str, bytes]:
        """As Colab's `files.upload` answers, with data ahead of what describes it."""
        files = [path for path in self._work.rglob("*") if path.is_file()]
        files.sort(key=lambda path: (path.suffix in (".md", ".py", ".ipynb"), path.name))
        return {path.name: path.read_bytes() for path in files}

    def _place(self, text: str) -> Path | None:
        if not 0 < len(text) < _LONGEST_PATH or "://" in text or not text.isprintable():
            return None
        is_ours = text.startswith(str(self._work.parent)) and not text.startswith(str(Path.home()))
        if is_ours or _can_open(text):
            return None
        path = PureWindowsPath(text)  # which takes either kind of slash
        parts = [part for part in path.parts if part not in (path.anchor, "..")]
        for start in range(len(parts)):
            tail = "/".join(parts[start:])
            for name in (tail, _UPLOADED_AGAIN.sub("", tail)):
                if os.path.exists(self._work / name):  # noqa: PTH110  it takes any name
                    return self._work / name
        name = _UPLOADED_AGAIN.sub("", path.name)
        if len(same_name := self._given.get(name, [])) == 1:  # the student kept it in no folder
            return same_name[0]
        if re.match(ELSEWHERE, text) or text.startswith(str(Path.home())):
            folders = (self._work.joinpath(*parts[start:-1]) for start in range(len(parts)))
            folder = next(filter(os.path.isdir, folders), self._work)
            return folder / path.name if path.suffix else self._work
        return None

    @cached_property
    def _given(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for path in self._work.rglob("*.*"):
            files[path.name].append(path)
        return files


def _can_open(text: str) -> bool:
    try:
        os.close(os.open(text, os.O_RDONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True


def _wrapped(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Starred):
        return node
    helper = ast.Attribute(ast.Name(HELPER, ast.Load()), "relocated", ast.Load())
    return ast.fix_missing_locations(ast.copy_location(ast.Call(helper, [node], []), node))
