"""Made-up work to render."""

from base64 import b64encode
from dataclasses import replace
from html import unescape
from re import DOTALL, sub

from nbcloze.render.model import Page
from nbcloze.render.report_model import AssignmentReport, StudentRow

GIF = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
HUGE_PNG = b64encode(b"\x89PNG" + bytes(1_000_000)).decode()
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="9">{}</svg>'


def page(*cells, **changes):
    return replace(Page("penguins", "homework", "Ada Example", 7.25, 10, (), cells), **changes)


def display(bundle):
    return {"output_type": "display_data", "data": bundle}


def stream(text, name="stdout"):
    return {"output_type": "stream", "name": name, "text": text}


def student(score=None, state="graded", **changes):
    return replace(StudentRow("demo1", "Ada Example", state, score, 10), **changes)


def assignment(*students, **changes):
    return replace(AssignmentReport("penguins", 10, students, (), ()), **changes)


def words(html):
    """What a reader sees, with single spaces."""
    text = sub(r"<head>.*</head>|<[^>]*>", "", html, flags=DOTALL)
    return " ".join(unescape(text).split())
