"""Syntax colouring for Python."""

import re
from functools import lru_cache

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from nbcloze import limits
from nbcloze.render.text import shortened

# Some of the lexer's patterns are quadratic, so longer code is shown without colour.

_LEXER = PythonLexer(stripnl=False)
_KINDS = {
    Comment: "py-comment",
    Keyword: "py-keyword",
    Operator.Word: "py-keyword",
    Name.Builtin: "py-name",
    Name.Class: "py-name",
    Name.Decorator: "py-name",
    Name.Function: "py-name",
    Number: "py-number",
    String: "py-string",
}
CLASSES = frozenset(_KINDS.values())
_SPANS_LINES = re.compile(r"\"{3}|'{3}|\\\n")


def render_code(source: str, *, numbered: bool = False) -> Markup:
    """The page's styles number the lines, since errors speak of them by number."""
    if len(source) > limits.PAGE_CODE or max(map(len, source.split("\n"))) > limits.PAGE_CODE_LINE:
        return Markup("<pre><code>{}</code></pre>").format(shortened(source))
    # Students share most lines but few whole cells. Only a string can span lines.
    pieces = [source] if _SPANS_LINES.search(source) else source.rstrip("\n").split("\n")
    html = "\n".join(map(_coloured, pieces))
    if numbered:
        html = "".join(f'<span class="line">{line}\n</span>' for line in html.split("\n"))
    return Markup("<pre><code>{}</code></pre>").format(Markup(html))


@lru_cache(maxsize=4096)
def _coloured(source: str) -> str:
    """No element in it spans lines."""
    pieces = []
    for token, text in _LEXER.get_tokens(source):
        kind = next((name for family, name in _KINDS.items() if token in family), None)
        lines = str(escape(text)).split("\n")
        spans = (f'<span class="{kind}">{line}</span>' if kind and line else line for line in lines)
        pieces.append("\n".join(spans))
    return "".join(pieces).rstrip("\n")
