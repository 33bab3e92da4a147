"""What `templates/cells.html.j2` needs to show students' text and outputs safely."""

from nbcloze.render import wording
from nbcloze.render.ansi import render_terminal
from nbcloze.render.cell_outputs import render_outputs
from nbcloze.render.highlight import render_code
from nbcloze.render.markdown import render_markdown
from nbcloze.render.text import plain

RENDERERS = {
    "code": render_code,
    "markdown": render_markdown,
    "outputs": render_outputs,
    "plain": plain,
    "terminal": render_terminal,
    "wording": wording,
}
