"""Markdown as Jupyter reads it: with tables, maths, attachments and (inert) HTML."""

import re
from contextvars import ContextVar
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
from nbcloze.render.macros import Expander, Macro
from nbcloze.render.markup import sanitise
from nbcloze.render.maths import FORMULA, formula_pattern, render_formula
from nbcloze.render.text import plain

_PYTHON = re.compile(r"\s*(?:py|i?python3?)\b", re.IGNORECASE)
_LONG_GAP = re.compile(r"([ \t]{200})[ \t]+")  # mistune is quadratic in a run of spaces
_CELL_ALIGNMENT = re.compile(r'(<t[dh]) style="text-align:(\w+)"')
_TABLE_ROW = re.compile(r"^(?=.*\|).*\$.*", re.MULTILINE)
_INLINE_MATHS = re.compile(r"(?<![\\\d])\$(?:[^$\\]|\\.)++\$(?!\d)")
_MATHS_BAR = "\ufdd1"  # stands for a "|" in a formula, at which a table's row must not be split
_MACROS = ContextVar[Expander]("macros")  # of the cell that this thread is converting


def render_markdown(
    source: str, attachments: object = None, macros: tuple[Macro, ...] = ()
) -> Markup:
    """`macros` are those of the whole notebook: see `macros_in`."""
    text, pasted = detach(source)
    html = _converted(text, macros) if len(text) <= limits.PAGE_MARKDOWN else None
    if html is None:
        return plain(text)
    return Markup(embed(html, attached(attachments) | pasted))


@lru_cache(maxsize=1024)
def _converted(source: str, macros: tuple[Macro, ...]) -> str | None:
    text = protect_text(_LONG_GAP.sub(r"\1", encodable(source)))
    text = _TABLE_ROW.sub(lambda row: _INLINE_MATHS.sub(_without_bars, row[0]), text)
    _MACROS.set(Expander(macros))
    try:
        html = str(_MARKDOWN(text)).replace(TEXT_BRACKET, "&lt;").replace(_MATHS_BAR, "|")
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
        return render_formula(_as_written(text).strip(), _MACROS.get())


def _as_written(text: str) -> str:
    return text.replace(TEXT_BRACKET, "<").replace(_MATHS_BAR, "|")


def _without_bars(formula: re.Match[str]) -> str:
    is_between_cells = formula[0].count("`") % 2 or re.fullmatch(r"\$[\s|]*\$", formula[0])
    return formula[0] if is_between_cells else formula[0].replace("|", _MATHS_BAR)


def _formula_in_html(match: re.Match[str]) -> str:
    if "</" in match[0]:  # two prices in a table
        return match[0]
    return render_formula(unescape(_as_written(match[0])), _MACROS.get())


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
        "formula", formula_pattern("inline_environment"), _take_formula, before="escape"
    )


_MARKDOWN = Markdown(
    # Addresses are left to the sanitiser, which knows about attachments.
    _Renderer(escape=False, allow_harmful_protocols=True),
    plugins=[table, table_in_list, table_in_quote, strikethrough, url, _maths],
)
