"""A student's feedback as one HTML file that needs no network and no scripts."""

from nbcloze.feedback.highlight import render_code
from nbcloze.feedback.markdown import render_markdown
from nbcloze.feedback.model import Outcome, Page
from nbcloze.feedback.outputs import render_outputs
from nbcloze.feedback.templating import render
from nbcloze.feedback.terminal import render_terminal
from nbcloze.feedback.text import plain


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
        terminal=render_terminal,
    )
