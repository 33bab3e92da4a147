"""Skipping the set-up that only makes sense on Colab, so that the rest of the cell counts."""

import ast
import re
from functools import lru_cache

from nbcloze.analysis.python import STRING_OR_COMMENT, bound_by, parse, replace_statements
from nbcloze.kernel.spec import HELPER

_INSTALL = re.compile(
    r"^([ \t]*)[%!]?[ \t]*(?:sudo +)?(?:(?:\S*python[\d.]*|\{sys\.executable\}) +-m +|uv +)?"
    r"(?:pip3?|conda|mamba|apt|apt-get) +(?:-\S+ +)*(?:install|uninstall|update)\b(?:.*\\\n)*.*$"
    r"|^([ \t]*)[%!]?cd +[\"']?(?:/content|/kaggle|/Users|/home|[A-Z]:)\b.*$",
    re.MULTILINE,
)
_USES = re.compile(
    r"(?:google\.colab\.\w+|drive\.(?:mount|flush_and_unmount)|files\.(?:upload|download))\b"
)
_UPLOAD = re.compile(r"(?:google\.colab\.)?files\.upload$")


@lru_cache(maxsize=1024)
def without_colab(source: str) -> str:
    source = _without_installs(source)
    if not re.search(r"colab|drive\.|files\.", source):
        return source
    nodes = list(ast.walk(parse(source) or ast.Pass()))
    # `try: import google.colab` asks where it is running, and must hear the truth.
    probes = {line for node in nodes if isinstance(node, ast.Try) for line in node.body}
    imports = {node for node in nodes if _imports_colab(node)} - probes
    imported = {name for node in imports for name in bound_by(node)}
    own = {
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }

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
    return f"{ast.unparse(statement.targets[0])} = {HELPER}.uploaded()"


def _without_installs(source: str) -> str:
    def skipped(line: re.Match[str]) -> str:
        if any(string.start() < line.start() < string.end() for string in strings):
            return line[0]
        return f"{line[1] or line[2] or ''}pass" + "\n" * line[0].count("\n")

    strings = [each for each in re.finditer(STRING_OR_COMMENT, source) if "\n" in each[0]]
    return _INSTALL.sub(skipped, source)


def _imports_colab(node: ast.AST) -> bool:
    match node:
        case ast.ImportFrom(module=str(module), names=names):
            return any(f"{module}.{alias.name}".startswith("google.colab") for alias in names)
        case ast.Import(names=names):
            return all(alias.name.startswith("google.colab") for alias in names)
    return False


def _dotted(call: ast.Call) -> str:
    """The name that is called, such as `drive.mount`."""
    node, names = call.func, []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(names)])


def _root(call: ast.Call) -> str:
    return _dotted(call).partition(".")[0]
