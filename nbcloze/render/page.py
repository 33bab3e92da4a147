"""A student's feedback as one HTML file that needs no network and no scripts."""

from nbcloze.render import wording
from nbcloze.render.ansi import render_terminal
from nbcloze.render.cell_outputs import render_outputs
from nbcloze.render.highlight import render_code
from nbcloze.render.markdown import render_markdown
from nbcloze.render.model import Outcome, Page
from nbcloze.render.templating import render
from nbcloze.render.text import plain


def render_page(page: Page) -> str:
    outcomes = {part.outcome for part in page.parts}
    outcomes |= {cell.mark.outcome for cell in page.cells if cell.mark}
    return render(
        "page",
        page=page,
        final=Outcome.AWAITING not in outcomes,
        code=render_code,
        markdown=render_markdown,
        outputs=render_outputs,
        plain=plain,
        wording=wording,
        terminal=render_terminal,
    )
