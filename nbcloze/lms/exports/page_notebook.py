"""Feedback pages as one notebook, since Canvas returns feedback under the name of the upload.

It is made from the pages alone, so it shows nothing that they hide. It has no code cell.
"""

import json
import re
from collections.abc import Iterable, Iterator

from bs4 import BeautifulSoup, Tag

from nbcloze.lms.exports.latex import latex_of

MARK = "nbcloze_feedback"  # in the notebook's metadata

# In a Markdown cell, these would end the HTML or start a formula.
_SPECIAL = re.compile(r"[\n\r$`\\]")
# A notebook takes no styles, so plain tags stand for them.
_PLAIN_TAGS = {".mark, .comment, .notice": "blockquote", ".badge": "strong", "section": "div"}


def page_notebook(pages: Iterable[str]) -> str:
    """`pages` are HTML, as in `feedback/`."""
    sources = (source for page in pages for source in _cells(page))
    cells = [
        {"cell_type": "markdown", "id": f"cell-{at}", "metadata": {}, "source": source}
        for at, source in enumerate(sources)
    ]
    # With no kernel named, JupyterLab would begin by asking for one.
    metadata = {MARK: True, "kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"metadata": metadata, "nbformat": 4, "nbformat_minor": 5, "cells": cells}
    return json.dumps(notebook, indent=1)


def _cells(page: str) -> Iterator[str]:
    """The summary, then each cell of the student's notebook."""
    soup = BeautifulSoup(page, "html.parser")
    for part in soup.select("main > header, main > article > section"):
        _restyle(soup, part)
        html = _SPECIAL.sub(lambda found: f"&#{ord(found[0])};", part.decode_contents().strip())
        yield f"<div>{html}</div>"


def _restyle(soup: BeautifulSoup, part: Tag) -> None:
    for formula in part.select("math:not(math math)"):  # Jupyter drops MathML
        dollars = "$$" if formula.get("display") == "block" else "$"
        formula.replace_with(f"{dollars}{latex_of(formula)}{dollars}")
    for label in part.select("p.eyebrow, p.label"):
        label.string = label.get_text()
        label.contents[0].wrap(soup.new_tag("strong"))
    for selector, name in _PLAIN_TAGS.items():
        for tag in part.select(selector):
            tag.name = name
    for tag in part.select('pre span, a[href^="#"]'):
        tag.unwrap()
    for tag in part.select("[class]"):
        del tag["class"]
