"""What `templates/cells.html.j2` needs to show students' text and outputs safely."""

from collections.abc import Callable, Iterable
from functools import partial

from markupsafe import Markup

from nbcloze.master.model import MasterCell
from nbcloze.render import wording
from nbcloze.render.cell_outputs import render_outputs, render_printed
from nbcloze.render.highlight import render_code
from nbcloze.render.markdown import render_markdown
from nbcloze.render.maths import macros_in
from nbcloze.render.text import plain
from nbcloze.results import TranscriptCell

RENDERERS = {
    "code": render_code,
    "markdown": render_markdown,
    "outputs": render_outputs,
    "plain": plain,
    "printed": render_printed,
    "wording": wording,
}


def markdown_among(cells: Iterable[MasterCell | TranscriptCell]) -> Callable[..., Markup]:
    """A `markdown` that knows the LaTeX macros which these cells define."""
    macros = macros_in(cell.source for cell in cells if cell.kind == "markdown")
    return partial(render_markdown, macros=macros)
