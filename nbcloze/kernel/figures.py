"""Rendering a matplotlib figure in one pass. Figures are most of what a homework costs to run.

IPython lays a figure out three times, to find the tight box around all that it holds. We draw it
once on a larger canvas, and trim the margin.
"""

import io
import re
import sys
import warnings
from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

from IPython.core.formatters import PNGFormatter
from IPython.display import display

_USUAL = {"fmt": "png", "base64": True, "bbox_inches": "tight"}
_LEFT, _BELOW, _RIGHT, _ABOVE = 0.12, 0.2, 0.35, 0.1  # margins, as shares of the figure's size
_PADDING_INCHES = 0.1
_NEEDS_A_SCREEN = re.compile(r"widget|ipympl|qt\d?|tk|gtk\d?|wx|osx|macosx")
_LARGEST = 2_000_000  # pixels; past this, a larger canvas costs more than it saves


class Formatter(PNGFormatter):
    """Renders matplotlib's figures our way, and all else as IPython does."""

    def lookup(self, obj: Any) -> Any:
        printer = super().lookup(obj)  # type: ignore[no-untyped-call]
        if getattr(printer, "keywords", None) != _USUAL:
            return printer  # not a figure, or the notebook has settings of its own
        return partial(_render, usual=printer)


class OpenFigures:
    """Stands in for a backend that draws in the browser, as `%matplotlib notebook` does.

    As there, figures stay open from cell to cell. Each is shown below the cells that change it.
    """

    def __init__(self) -> None:
        self.is_on = False

    def backend_for(self, asked: str | None) -> str | None:
        """One that cannot work here gives way to the usual one."""
        name = (asked or "").lower()
        has_widgets = name in ("widget", "ipympl") and find_spec("ipympl") is not None
        self.is_on = has_widgets or name in ("notebook", "nbagg")
        if not self.is_on:
            return "inline" if _NEEDS_A_SCREEN.fullmatch(name) else asked
        warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")  # `plt.show()`
        return "agg"

    def show(self) -> None:
        if self.is_on and (helpers := sys.modules.get("matplotlib._pylab_helpers")):
            for manager in helpers.Gcf.get_all_fig_managers():
                if (figure := manager.canvas.figure).stale:
                    display(figure)
                    figure.stale = False


def _render(figure: Any, usual: Any) -> Any:
    width, height = figure.get_size_inches()
    # `figimage` places by the canvas's own pixels, and a clear background has no colour to trim.
    plain = figure.axes and not figure.images and figure.get_facecolor()[3] == 1
    small = width * height * figure.dpi**2 <= _LARGEST
    return (plain and small and _draw_and_trim(figure)) or usual(figure)


def _draw_and_trim(figure: Any) -> str | None:
    """None if something reaches the edge of the canvas, or lies beyond it."""
    import numpy as np
    from matplotlib import rc_context
    from matplotlib.transforms import Bbox
    from PIL import Image

    dpi, (width, height) = figure.dpi, figure.bbox.size
    corners = np.array([[-_LEFT, -_BELOW], [1 + _RIGHT, 1 + _ABOVE]]) * (width, height)
    corners = corners.round() + np.array([[0], [0.001]])  # the canvas's size is rounded down
    columns, rows = (corners[1] - corners[0]).astype(int)
    canvas = io.BytesIO()
    colours = {"facecolor": figure.get_facecolor(), "edgecolor": "none"}
    box = Bbox(corners / dpi)
    with rc_context({"text.hinting": "no_hinting"}):  # it is done anew for every letter
        figure.canvas.print_figure(canvas, format="rgba", dpi=dpi, bbox_inches=box, **colours)
    if not all(Bbox(corners).contains(*point) for point in _anchors(figure)):
        return None

    pixels = np.frombuffer(canvas.getbuffer(), np.uint32).reshape(rows, columns)
    ink = pixels != pixels[0, 0]
    down, across = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    pad = round(_PADDING_INCHES * dpi)
    if not down.size or min(down[0], across[0], rows - down[-1], columns - across[-1]) <= pad:
        return None
    kept = pixels[down[0] - pad : down[-1] + pad + 1, across[0] - pad : across[-1] + pad + 1]
    png = io.BytesIO()
    image = Image.frombytes("RGB", kept.shape[::-1], kept.tobytes(), "raw", "RGBX")
    image.save(png, "png", compress_level=1)
    return b64encode(png.getvalue()).decode()


def _anchors(figure: Any) -> Iterator[Any]:
    """Where the things are that can be put anywhere, in pixels."""
    for axes in figure.axes:
        yield from axes.bbox.get_points()
    for holder in (figure, *figure.axes):
        for text in holder.texts:
            yield text.get_transform().transform(text.get_unitless_position())
    for legend in filter(None, [*figure.legends, *(axes.get_legend() for axes in figure.axes)]):
        yield from legend.get_bbox_to_anchor().get_points()
