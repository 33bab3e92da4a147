"""A notebook's own LaTeX macros. As in Jupyter, one cell can define them for all the others."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from nbcloze import limits

_DEFINITION = re.compile(
    r"""\\(?P<how>(?:new|renew|provide)command|DeclareMathOperator|def)(?![a-zA-Z])\*?\s*+
    (?:\{\s*+(?P<braced>\\[a-zA-Z]++)\s*+\}|(?P<bare>\\[a-zA-Z]++))\s*+
    (?:\[(?P<count>\d)\]\s*+(?:\[(?P<default>[^\[\]]*+)\]\s*+)?|(?P<signs>(?:\#\d)++))?(?=\{)""",
    re.VERBOSE,
)
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\S", re.DOTALL)
_COMMAND = re.compile(r"\\[a-zA-Z]+|\\.", re.DOTALL)
_OPTION = re.compile(r"\s*+\[([^\[\]]*+)\]")


@dataclass(frozen=True)
class Macro:
    """One definition."""

    name: str  # with its backslash
    body: str
    arguments: int = 0
    default: str | None = None  # of the first argument, which is then optional


def split_definitions(latex: str) -> tuple[list[Macro], str]:
    """The macros that a formula defines, and the rest of it."""
    macros, rest, done = [], "", 0
    while found := _DEFINITION.search(latex, done):
        body, end = _argument(latex, found.end())
        if found["how"] == "DeclareMathOperator":
            body = rf"\operatorname{{{body}}}"
        count = int(found["count"] or 0) or (found["signs"] or "").count("#")
        macros.append(Macro(found["braced"] or found["bare"], body, count, found["default"]))
        rest, done = rest + latex[done : found.start()], end
    return macros, rest + latex[done:]


class Expander:
    """Expands the macros in one cell's formulas. A few nested ones could grow to gigabytes."""

    def __init__(self, macros: Iterable[Macro] = ()) -> None:
        self._macros = {macro.name: macro for macro in macros}
        self._room = limits.PAGE_MACROS

    def expanded(self, latex: str) -> str:
        """Raises ValueError past the limits."""
        defined, latex = split_definitions(latex)
        self._macros |= {macro.name: macro for macro in defined}
        at = 0
        while self._macros and (found := _COMMAND.search(latex, at)):
            at = found.end()
            if macro := self._macros.get(found[0]):
                body, end = _applied(macro, latex, found.end())
                latex, at = f"{latex[: found.start()]} {body} {latex[end:]}", found.start()
                self._room -= len(body) + 1
                if self._room < 0 or len(latex) > limits.PAGE_FORMULA:
                    raise ValueError("the macros expand too far")
        return latex


def _applied(macro: Macro, latex: str, at: int) -> tuple[str, int]:
    """The macro's body with the arguments that stand at `at`, and where they end."""
    values = []
    if macro.default is not None:
        option = _OPTION.match(latex, at)
        values.append(option[1] if option else macro.default)
        at = option.end() if option else at
    while len(values) < macro.arguments:
        value, at = _argument(latex, at)
        values.append(value)
    by_sign = {f"#{number}": f" {value} " for number, value in enumerate(values, 1)}
    return re.sub(r"#\d", lambda sign: by_sign.get(sign[0], sign[0]), macro.body), at


def _argument(latex: str, at: int) -> tuple[str, int]:
    """One token, or what is in a pair of braces; and where it ends."""
    depth, start = 0, at
    for token in _TOKEN.finditer(latex, at):
        if depth == 0 and token[0] != "{":
            return token[0], token.end()
        start = start if depth else token.end()
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return latex[start : token.start()], token.end()
    return latex[start:], len(latex)
