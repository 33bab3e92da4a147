"""Markdown as Jupyter reads it: with tables, maths, attachments and (inert) HTML."""

import re
from functools import lru_cache
from html import unescape

from markupsafe import Markup
from mistune import BlockParser, BlockState, HTMLRenderer, InlineParser, InlineState, Markdown
from mistune.plugins.formatting import strikethrough
from mistune.plugins.table import table, table_in_list, table_in_quote
from mistune.plugins.url import url

from nbcloze import limits
from nbcloze.files import encodable
from nbcloze.render.brackets import TEXT_BRACKET, protect_text
from nbcloze.render.highlight import render_code
from nbcloze.render.images import attached, detach, embed
from nbcloze.render.markup import sanitise
from nbcloze.render.maths import FORMULA, formula_pattern, render_formula
from nbcloze.render.text import plain

_PYTHON = re.compile(r"\s*(?:py|i?python3?)\b", re.IGNORECASE)
_LONG_GAP = re.compile(r"([ \t]{200})[ \t]+")  # mistune is quadratic in a run of spaces
_CELL_ALIGNMENT = re.compile(r'(<t[dh]) style="text-align:(\w+)"')


def render_markdown(source: str, attachments: object = None) -> Markup:
    text, pasted = detach(source)
    html = _converted(text) if len(text) <= limits.PAGE_MARKDOWN else None
    if html is None:
        return plain(text)
    return Markup(embed(html, attached(attachments) | pasted))


@lru_cache(maxsize=1024)
def _converted(source: str) -> str | None:
    text = protect_text(_LONG_GAP.sub(r"\1", encodable(source)))
    try:
        html = str(_MARKDOWN(text)).replace(TEXT_BRACKET, "&lt;")
    except Exception:  # such as RecursionError; no cell is worth a student's whole page
        return None
    # The sanitiser drops every style, but keeps `align`.
    return sanitise(_CELL_ALIGNMENT.sub(r'\1 align="\2"', html))


class _Renderer(HTMLRenderer):
    def block_code(self, code: str, info: str | None = None) -> str:
        if _PYTHON.match(info or ""):
            return str(render_code(_as_written(code)))
        return super().block_code(code)

    def block_html(self, html: str) -> str:
        """Notebooks often put maths in a `<div>`, where Markdown does not look."""
        if html.lstrip().startswith("<pre"):
            return html
        return FORMULA.sub(_formula_in_html, html)

    def formula(self, text: str) -> str:
        return render_formula(_as_written(text).strip())


def _as_written(text: str) -> str:
    return text.replace(TEXT_BRACKET, "<")


def _formula_in_html(match: re.Match[str]) -> str:
    spans_elements = "</" in match[0]  # two prices in a table
    return match[0] if spans_elements else render_formula(unescape(_as_written(match[0])))


def _take_formula(
    _parser: BlockParser | InlineParser, match: re.Match[str], state: BlockState | InlineState
) -> int:
    state.append_token({"type": "formula", "raw": match[0]})
    return match.end()


def _maths(md: Markdown) -> None:
    # Also a block rule, or a formula's line that starts with "-" would begin a list.
    alone = rf"^ {{0,3}}(?:{formula_pattern('block_environment', inline=False)})[ \t]*$"
    md.block.register("formula", alone, _take_formula, before="list")
    md.inline.register(
        "formula", formula_pattern("inline_environment"), _take_formula, before="codespan"
    )


_MARKDOWN = Markdown(
    # Addresses are left to the sanitiser, which knows about attachments.
    _Renderer(escape=False, allow_harmful_protocols=True),
    plugins=[table, table_in_list, table_in_quote, strikethrough, url, _maths],
)
