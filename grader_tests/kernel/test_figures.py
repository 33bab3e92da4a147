import io
from base64 import b64decode
from functools import partial

import numpy as np
import pytest
from IPython.core.pylabtools import print_figure
from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from nbcloze.kernel.figures import Formatter


def plain(figure, axes):
    axes.set(title="Title", xlabel="x", ylabel="y")


def legend_outside(figure, axes):
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def label_past_the_margin(figure, axes):
    axes.set_yticks([0], ["a label that is much wider than any margin could be"])


def text_far_away(figure, axes):
    axes.text(3, 0.5, "far away", transform=axes.transAxes)


def constrained(figure, axes):
    figure.set_layout_engine("constrained")
    figure.colorbar(axes.imshow([[0, 1]]))


def odd_size(figure, axes):
    figure.set(size_inches=(3.33, 2.71), dpi=97)


def ink(encoded):
    image = ImageOps.invert(Image.open(io.BytesIO(b64decode(encoded))).convert("L"))
    left, top, right, bottom = image.getbbox()
    return right - left, bottom - top, int(np.asarray(image).sum())


@pytest.mark.parametrize(
    "arrange", [plain, legend_outside, label_past_the_margin, text_far_away, constrained, odd_size]
)
def test_a_figure_shows_all_that_ipythons_rendering_does(arrange):
    figure = Figure()
    axes = figure.subplots()
    axes.plot([0, 1], label="line")
    arrange(figure, axes)
    usual = partial(print_figure, fmt="png", base64=True, bbox_inches="tight")
    formatter = Formatter()
    formatter.for_type(Figure, usual)
    assert formatter.lookup(figure) is not usual
    ours = ink(formatter(figure))
    with rc_context({"text.hinting": "no_hinting"}):  # as ours; it changes the weight of letters
        assert ours == pytest.approx(ink(usual(figure)), rel=0.02)
