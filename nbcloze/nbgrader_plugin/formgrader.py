"""Formgrader shows a student's HTML in the TA's own Jupyter session, where it could run code."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from markupsafe import Markup
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode, v4

from nbcloze.render.cell_outputs import render_outputs
from nbcloze.render.markdown import render_markdown
from nbcloze.render.text import plain

_STATIC = Path(__file__).parent / "static"


class MakeInert(Preprocessor):
    """Shows the work as the feedback page does, and with the grader's remarks."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        if "submission_id" not in resources:  # not formgrader's page
            return nb, resources
        if resources.get("inert"):  # formgrader reads the settings often, and may list us twice
            return nb, resources
        resources["inert"] = True
        ours = nb.metadata.get("nbcloze", {})
        remarks = [_held(ours["held"], "each red box")] if ours.get("held") else []
        cells = _remarks([*remarks, *ours.get("repairs", ())])
        for cell in nb.cells:
            cells += [_inert(cell), *_remarks(list(_about(cell.metadata.get("nbcloze", {}))))]
        nb.cells = [_style_and_script(), *cells]
        nb.metadata.pop("widgets", None)
        return nb, resources


def _style_and_script() -> NotebookNode:
    """Ours, for the page. Markdown leaves these elements alone where they begin a line."""
    style, script = ((_STATIC / f"formgrader.{kind}").read_text("utf-8") for kind in ("css", "js"))
    html = f"<style>{style}</style>\n\n<script>{script}</script>"
    cell: NotebookNode = v4.new_markdown_cell(html)
    return cell


def _inert(cell: NotebookNode) -> NotebookNode:
    if cell.cell_type == "code":
        shown = [{"text/html": str(output.html)} for output in render_outputs(cell.outputs)]
        cell.outputs = [v4.new_output("display_data", data) for data in shown]
        return cell
    is_markdown = cell.cell_type == "markdown"
    html = (
        render_markdown(cell.source, cell.get("attachments")) if is_markdown else plain(cell.source)
    )
    return _as_cell(html, cell.metadata)


def _about(ours: Any) -> Iterator[str]:
    yield from ours.get("notes", ())
    verdict = ours.get("verdict", {})
    if verdict.get("held"):
        yield _held(verdict["held"], "this cell")
    if verdict.get("alone"):
        yield "This part was marked on its own, after the master's earlier parts."
    for miss in verdict.get("misses", ()):
        yield f"Missed: {miss['label']}: {miss['produced']}"


def _held(reason: str, cells: str) -> str:
    remedy = f"To lift the hold, enter a score or press Resolve for {cells}."
    return f"Held when it was graded: {reason}. {remedy}"


def _remarks(texts: list[str]) -> list[NotebookNode]:
    if not texts:
        return []
    items = Markup().join(Markup("<li>{}</li>").format(text) for text in texts)
    return [_as_cell(Markup('<ul class="alert alert-warning">{}</ul>').format(items), {})]


def _as_cell(html: str, metadata: Any) -> NotebookNode:
    # On one line, Markdown leaves it alone: after an empty line it would start reading again.
    # And nbconvert's search for links takes time squared in a line's brackets.
    line = str(html).replace("\r", "").replace("\n", "&#10;").replace("[", "&#91;")
    cell: NotebookNode = v4.new_markdown_cell(f"<div>{line}</div>", metadata=metadata)
    return cell
