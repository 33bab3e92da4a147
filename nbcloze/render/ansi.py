"""Printed text and tracebacks, much as a terminal would have shown them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from markupsafe import Markup, escape

from nbcloze.render.text import shortened

_STYLING = re.compile(r"\x1b\[([0-9;]{0,60})m")
_OTHER_CONTROLS = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # cursor movement
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles and links
    r"|[\x00-\x08\x0b-\x1f\x7f]"
)
# Black and white keep the page's own ink, so that they show in both colour schemes.
_HUES = ("", "red", "green", "yellow", "blue", "magenta", "cyan", "")


@dataclass(frozen=True)
class _Pen:
    hue: str = ""
    bold: bool = False
    marked: bool = False  # any background: IPython points at the failing expression with one

    def write(self, text: str) -> str:
        html = escape(_OTHER_CONTROLS.sub("", text))
        names = (self.hue, "bold" if self.bold else "", "marked" if self.marked else "")
        classes = " ".join(f"ansi-{name}" for name in names if name)
        return f'<span class="{classes}">{html}</span>' if classes and html else html


def render_terminal(text: str) -> Markup:
    # A progress bar redraws its line after a carriage return: keep the last drawing.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    first, *rest = _STYLING.split(shortened("\n".join(lines).rstrip("\n")))
    pen = _Pen()
    pieces = [pen.write(first)]
    for codes, piece in zip(rest[::2], rest[1::2], strict=True):
        pen = _restyled(pen, codes)
        pieces.append(pen.write(piece))
    return Markup("".join(pieces))


def _restyled(pen: _Pen, parameters: str) -> _Pen:
    codes = (int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code == 0:
            pen = _Pen()
        elif code in (1, 22):
            pen = replace(pen, bold=code == 1)
        elif code in (38, 48):
            hue = _palette_hue(next(codes, 0)) if next(codes, 0) == 5 else _hue(*_three(codes))
            pen = replace(pen, hue=hue) if code == 38 else replace(pen, marked=True)
        elif code // 10 in (3, 9):
            pen = replace(pen, hue=_HUES[min(code % 10, 7)])
        elif code // 10 in (4, 10):
            pen = replace(pen, marked=code != 49)
    return pen


def _three(codes: Iterator[int]) -> tuple[int, int, int]:
    return next(codes, 0), next(codes, 0), next(codes, 0)


def _palette_hue(index: int) -> str:
    """The 256 colours are 16 named ones, a 6 x 6 x 6 cube, then greys."""
    if index < 16:
        return _HUES[index % 8]
    cube = index - 16
    return _hue(cube // 36, cube // 6 % 6, cube % 6) if cube < 216 else ""


def _hue(*rgb: int) -> str:
    """The nearest of our own few colours, which are known to be legible."""
    return _HUES[sum(1 << bit for bit, level in enumerate(rgb) if 2 * level > max(rgb))]
