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


def render_code(source: str) -> Markup:
    if len(source) > limits.PAGE_CODE or max(map(len, source.split("\n"))) > limits.PAGE_CODE_LINE:
        html = escape(shortened(source))
    else:
        # Students share most lines but few whole cells. Only a string can span lines.
        pieces = [source] if _SPANS_LINES.search(source) else source.rstrip("\n").split("\n")
        html = Markup("\n".join(map(_coloured, pieces)))
    return Markup("<pre><code>{}</code></pre>").format(html)


@lru_cache(maxsize=4096)
def _coloured(source: str) -> Markup:
    pieces = []
    for token, text in _LEXER.get_tokens(source):
        kind = next((name for family, name in _KINDS.items() if token in family), None)
        pieces.append(f'<span class="{kind}">{escape(text)}</span>' if kind else escape(text))
    return Markup("".join(pieces).rstrip("\n"))
