"""A code cell's outputs, each in the richest form that is safe to show."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape, unescape
from itertools import groupby
from typing import Any

from markupsafe import Markup

from nbcloze import limits
from nbcloze.render.ansi import render_terminal
from nbcloze.render.images import IMAGE_TYPES, data_uri
from nbcloze.render.markdown import render_markdown
from nbcloze.render.markup import inert_html, inert_or_none
from nbcloze.render.maths import FORMULA, render_formula
from nbcloze.render.paths import without_machine_paths
from nbcloze.render.text import as_text, plain

_VISIBLE = re.compile(r"<img|(?:^|>)\s*+[^<\s]")
# A cell's number is that of the grader's run, which the page does not show.
_CELL_NUMBER = re.compile(r"Cell(?:\x1b\[[\d;]*m| )++In\[\d+\](?:\x1b\[[\d;]*m)*+(?::|, line )")
_NO_TEXT = re.compile(r"(?:<IPython\.core\.display\.(?:HTML|Javascript) object>)?")
_MISSING_IMAGE = re.compile(r"<em>\[image not shown[^<]*</em>")


@dataclass(frozen=True)
class Output:
    """One of a cell's outputs, as HTML."""

    style: str  # "text", "stderr", "error", "figure" or "prose"
    html: Markup


_INTERACTIVE = Output(
    "prose",
    Markup(
        "<p><em>An interactive output, such as a plotly figure, is not shown: this page runs no "
        "scripts. You can see it in your own notebook.</em></p>"
    ),
)


def render_outputs(outputs: Sequence[Mapping[str, Any]]) -> Iterator[Output]:
    previous = None
    for output in _rendered(outputs):
        if not (output is previous is _INTERACTIVE):  # one figure can come as several scripts
            yield output
        previous = output


def render_printed(text: str) -> Markup:
    shown = render_terminal(without_machine_paths(text))
    return Markup("<pre><samp>{}</samp></pre>").format(shown)


def _rendered(outputs: Sequence[Mapping[str, Any]]) -> Iterator[Output]:
    readable = (output for output in outputs if isinstance(output, Mapping))
    for stream, run in groupby(readable, _stream):
        if stream:  # one line can arrive in many pieces
            yield _printed(stream, "".join(as_text(output.get("text")) for output in run))
            continue
        for output in run:
            if output.get("output_type") == "error":
                yield _printed("error", _traceback(output))
            elif isinstance(bundle := output.get("data"), Mapping):
                yield _richest(bundle)


def _stream(output: Mapping[str, Any]) -> str:
    if output.get("output_type") != "stream":
        return ""
    return "stderr" if output.get("name") == "stderr" else "text"


def _printed(style: str, text: str) -> Output:
    return Output(style, render_printed(text))


def _traceback(error: Mapping[str, Any]) -> str:
    frames = error.get("traceback")
    if isinstance(frames, list | tuple) and frames:
        return _CELL_NUMBER.sub("Line ", "\n".join(map(as_text, frames)))
    return f"{as_text(error.get('ename'))}: {as_text(error.get('evalue'))}"


def _richest(bundle: Mapping[str, Any]) -> Output:
    text = as_text(bundle.get("text/plain"))
    if html := _html(without_machine_paths(as_text(bundle.get("text/html")))):
        return Output("prose", Markup(html))
    if markdown := as_text(bundle.get("text/markdown")):
        return Output("prose", render_markdown(without_machine_paths(markdown)))
    if latex := as_text(bundle.get("text/latex")):
        return Output("prose", Markup(_latex(latex)))
    for mime in IMAGE_TYPES:
        if uri := data_uri(mime, bundle.get(mime)):
            alt = without_machine_paths(text)[:200] or "Figure"
            return Output("figure", Markup('<img src="{}" alt="{}">').format(Markup(uri), alt))
    if not _NO_TEXT.fullmatch(text):
        return _printed("text", text)
    # The grader keeps only text and images, so nothing is left of a plotly figure's own data.
    if not bundle or "Javascript" in text or "<script" in as_text(bundle.get("text/html")):
        return _INTERACTIVE
    return _printed("text", "[This output cannot be shown here.]")


def _html(html: str) -> str:
    if "sk-top-container" in html:  # scikit-learn's diagram is a jumble without its styles
        return ""
    clean = inert_or_none(html) or ""
    return clean if _VISIBLE.search(_MISSING_IMAGE.sub("", clean)) else ""


def _latex(latex: str) -> str:
    """A LaTeX output is text with formulas in it, or one bare formula."""
    if len(latex) > limits.PAGE_FORMULA:
        return plain(latex)
    html, formulas = FORMULA.subn(lambda match: render_formula(unescape(match[0])), escape(latex))
    return inert_html(html if formulas else render_formula(f"$${latex}$$"))
