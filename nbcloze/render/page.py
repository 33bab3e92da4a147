"""A student's feedback as one HTML file that needs no network and no scripts."""

from functools import partial

from nbcloze.master.watcher import capitalised
from nbcloze.render import wording
from nbcloze.render.cell_outputs import render_outputs, render_printed
from nbcloze.render.highlight import render_code
from nbcloze.render.markdown import render_markdown
from nbcloze.render.maths import macros_in
from nbcloze.render.model import Outcome, Page
from nbcloze.render.templating import render
from nbcloze.render.text import plain


def render_page(page: Page) -> str:
    outcomes = {part.outcome for part in page.parts}
    outcomes |= {cell.mark.outcome for cell in page.cells if cell.mark}
    macros = macros_in(cell.source for cell in page.cells if cell.kind == "markdown")
    missed = {at: cell for at, cell in enumerate(page.cells) if cell.mark and cell.mark.is_missed}
    return render(
        "page",
        page=page,
        final=Outcome.AWAITING not in outcomes,
        missed=missed,
        capitalised=capitalised,
        code=render_code,
        markdown=partial(render_markdown, macros=macros),
        outputs=render_outputs,
        plain=plain,
        wording=wording,
        printed=render_printed,
    )
