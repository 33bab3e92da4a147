"""Feedback pages as one notebook, since Canvas returns feedback under the name of the upload.

It is made from the pages alone, so it shows nothing that they hide. It has no code cell.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from bs4 import BeautifulSoup

from nbcloze.lms.exports.latex import latex_of

MARK = "nbcloze_feedback"  # in the notebook's metadata

# In a Markdown cell, these would end the HTML or start a formula.
_SPECIAL = re.compile(r"[\n\r$`\\]")
# A notebook takes no styles, so plain tags stand for their classes.
_PLAIN_TAGS = {"badge": "strong", **dict.fromkeys(("mark", "comment", "notice"), "blockquote")}
# Where these begin in a page. A notebook's own HTML keeps no such class.
_NOTEBOOK, _CELL = '<article class="card notebook"', '<section class="cell'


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
    before, _, article = page.rpartition("</article>")[0].partition(_NOTEBOOK)
    summary = before.partition("<header")[2].rpartition("</header>")[0]
    cells = [each.rpartition("</section>")[0] for each in article.split(_CELL)[1:]]
    for part in (summary, *cells):
        yield _cell(part.partition(">")[2])


@lru_cache(maxsize=256)  # a class has most of its cells in common
def _cell(inner_html: str) -> str:
    soup = BeautifulSoup(inner_html, "html.parser")
    _restyle(soup)
    html = _SPECIAL.sub(lambda found: f"&#{ord(found[0])};", soup.decode_contents().strip())
    return f"<div>{html}</div>"


def _restyle(soup: BeautifulSoup) -> None:
    for formula in soup.find_all("math"):  # Jupyter drops MathML
        if not formula.find_parent("math"):
            dollars = "$$" if formula.get("display") == "block" else "$"
            formula.replace_with(f"{dollars}{latex_of(formula)}{dollars}")
    for tag in soup.find_all(True):
        classes = set(tag.get_attribute_list("class"))
        del tag["class"]
        if tag.name == "p" and classes & {"eyebrow", "label"}:
            tag.string = tag.get_text()
            tag.contents[0].wrap(soup.new_tag("strong"))
        is_link_within = tag.name == "a" and str(tag.get("href")).startswith("#")
        if tag.parent and (is_link_within or (tag.name == "span" and tag.find_parent("pre"))):
            tag.unwrap()
        plain = (name for kind, name in _PLAIN_TAGS.items() if kind in classes)
        tag.name = next(plain, "div" if tag.name == "section" else tag.name)
