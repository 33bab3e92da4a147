"""Skipping the set-up that only makes sense on Colab, so that the rest of the cell counts."""

import ast
import re
from functools import lru_cache

from nbcloze.analysis.imports import imports_among
from nbcloze.analysis.ipython import command_of
from nbcloze.analysis.names import cell_names
from nbcloze.analysis.syntax import all_nodes, replace_statements
from nbcloze.analysis.tokens import STRING_OR_COMMENT
from nbcloze.kernel.spec import HELPER

_SET_UP_COMMAND = re.compile(
    r"(?:sudo +)?(?:(?:\S*python[\d.]*|\{sys\.executable\}) +-m +|uv +)?"
    r"(?:pip3?|conda|mamba|apt|apt-get) +(?:-\S+ +)*(?:install|uninstall|update)\b"
    r"|cd +[\"']?(?:/content|/kaggle|/Users|/home|[A-Z]:)\b"
)
_MAY_SET_UP = re.compile(r"install|update|cd ")
_CONTINUED_LINE = re.compile(r"^([ \t]*)(?:.*\\\n)*.*", re.MULTILINE)
_USES = re.compile(
    r"(?:google\.colab\.\w+|drive\.(?:mount|flush_and_unmount)|files\.(?:upload|download))\b"
)
UPLOADED = f"{HELPER}.uploaded()"  # what stands in for `files.upload()`
_UPLOAD = re.compile(r"(?:google\.colab\.)?files\.upload$")


@lru_cache(maxsize=1024)
def without_colab(source: str) -> str:
    source = _without_installs(source)
    if not re.search(r"colab|drive\.|files\.", source):
        return source
    nodes = list(all_nodes(source))
    # `try: import google.colab` asks where it is running, and must hear the truth.
    probes = {line for node in nodes if isinstance(node, ast.Try) for line in node.body}
    imports = {node for node in nodes if _imports_colab(node)} - probes
    imported = {each.name for each in imports_among(imports)}
    names = cell_names(source)
    own = names.variables | names.local

    def replacement(statement: ast.stmt) -> str | None:
        match statement:
            case ast.Expr(value=ast.Call() as call) | ast.Assign(value=ast.Call() as call):
                text = _dotted(call)
                is_colabs = _root(call) in imported or (
                    _USES.match(text) and _root(call) not in own
                )
                if is_colabs and statement not in probes:
                    return _uploaded(statement) if _UPLOAD.match(text) else "pass"
        return "pass" if statement in imports else None

    return replace_statements(source, replacement)


def _uploaded(statement: ast.stmt) -> str:
    """What was uploaded is taken to be the files beside the notebook."""
    if not isinstance(statement, ast.Assign):
        return "pass"
    return f"{ast.unparse(statement.targets[0])} = {UPLOADED}"


def _without_installs(source: str) -> str:
    """IPython also runs such a command without its `!` or `%`, if it is alone in its cell."""
    if not _MAY_SET_UP.search(source):
        return source
    strings = [each for each in re.finditer(STRING_OR_COMMENT, source) if "\n" in each[0]]

    def skipped(line: re.Match[str]) -> str:
        if not _MAY_SET_UP.search(line[0]):
            return line[0]
        is_quoted = any(string.start() < line.start() < string.end() for string in strings)
        if is_quoted or not _SET_UP_COMMAND.match(command_of(line[0])):
            return line[0]
        return f"{line[1]}pass" + "\n" * line[0].count("\n")

    return _CONTINUED_LINE.sub(skipped, source)


def _imports_colab(node: ast.AST) -> bool:
    from_colab = [each.path.startswith("google.colab") for each in imports_among([node])]
    return all(from_colab) if isinstance(node, ast.Import) else any(from_colab)


def _dotted(call: ast.Call) -> str:
    """The name that is called, such as `drive.mount`."""
    node, names = call.func, []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(names)])


def _root(call: ast.Call) -> str:
    return _dotted(call).partition(".")[0]
