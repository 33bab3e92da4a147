"""Our files in a student's folder in `autograded/`.

Formgrader's "Open live notebook" lets staff run and save the graded notebook. So pages are made
from a hidden copy of it.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from nbcloze.master.model import Node

STAMP = ".nbcloze"  # a file in a folder that we wrote, saying what it was made from
PAGE_SOURCE = ".nbcloze-pages.json"


def graded_files(notebooks: Mapping[str, Node], fingerprint: str) -> dict[str, bytes]:
    files = {f"{name}.ipynb": json.dumps(notebook) for name, notebook in notebooks.items()}
    shown = {name: _without_secrets(notebook) for name, notebook in notebooks.items()}
    files |= {PAGE_SOURCE: json.dumps(shown), STAMP: fingerprint}
    return {name: text.encode() for name, text in files.items()}


def stamp_in(folder: Path, names: Iterable[str] = ()) -> str | None:
    """What a folder of ours was made from, if it still has these files."""
    whole = all((folder / name).is_file() for name in (STAMP, *names))
    return (folder / STAMP).read_text() if whole else None


def has_page_source(folder: Path, notebooks: Iterable[str]) -> bool:
    if (folder / PAGE_SOURCE).is_file():
        return True
    # Format 1 kept no copy. Its notebooks are on one line until Jupyter saves them.
    return not any(b"\n" in (folder / f"{name}.ipynb").read_bytes().strip() for name in notebooks)


def read_page_source(folder: Path, name: str) -> Node:
    """Only for a folder that `has_page_source`."""
    if (folder / PAGE_SOURCE).is_file():
        notebooks: dict[str, Node] = json.loads((folder / PAGE_SOURCE).read_bytes())
        return notebooks[name]
    notebook: Node = json.loads((folder / f"{name}.ipynb").read_bytes())
    return notebook


def _without_secrets(notebook: Node) -> Node:
    """`nbgrader generate_feedback` copies each file that is no notebook to `feedback/`."""
    cells = [
        {**cell, "source": cell["metadata"]["nbcloze"].get("shown", cell["source"])}
        for cell in notebook["cells"]
        if "nbcloze" in cell["metadata"]
    ]
    return {**notebook, "cells": cells}
