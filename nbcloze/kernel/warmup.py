"""Paying once, in the fork server, for what every kernel would pay for on first use."""

import gc
import importlib
import sys
import warnings
from contextlib import suppress
from pathlib import Path

from nbcloze.kernel.server import build
from nbcloze.sandbox import libc

_MADV_COLLAPSE = 25


def warm_up(modules: list[str]) -> None:
    gc.disable()  # what is imported stays, so looking for garbage in it wastes a second
    shell = build().shell
    # Libraries ask for `get_ipython` as they load, to learn that they are in a notebook.
    with shell.builtin_trap:
        for name in modules:
            if name not in sys.modules:
                with suppress(Exception):  # the kernel will meet the same error, and show it
                    importlib.import_module(name)
        for library, exercise in _EXERCISES.items():
            if library in sys.modules and library not in _exercised:
                _exercised.add(library)
                with suppress(Exception), warnings.catch_warnings(action="ignore"):
                    exercise()
    gc.freeze()  # or each child's collector would touch, and so copy, every page
    gc.enable()
    if sys.platform == "linux":
        _use_huge_pages()


def _use_huge_pages() -> None:
    """A fork then has far less of a page table to copy. Linux before 6.1 refuses."""
    for line in Path("/proc/self/maps").read_text().splitlines():
        addresses, rights, *_, name = line.split()
        if rights == "rw-p" and name in ("0", "[heap]"):  # of no file
            start, end = (int(each, 16) for each in addresses.split("-"))
            with suppress(OSError):
                libc.call("madvise", start, end - start, _MADV_COLLAPSE)


def _format_an_error() -> None:
    shell = build().shell
    shell.input_transformer_manager.transform_cell("%time 1")
    try:
        raise ValueError
    except ValueError:
        shell.InteractiveTB.structured_traceback(*sys.exc_info())


def _draw_a_figure() -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots()
    axes.plot([0, 1], label="line")
    axes.scatter([0], [1])
    axes.set(title="Title", xlabel="x", ylabel="y")
    axes.legend()
    figure.colorbar(axes.imshow([[0, 1]]))
    _render(figure)
    plt.close(figure)


def _show_a_table() -> None:
    import pandas as pd

    _render(pd.DataFrame({"number": [0.5], "text": ["a"]}))


def _render(value: object) -> None:
    shell = build().shell
    if shell.display_formatter:
        shell.display_formatter.format(value)


def _take_an_optimiser_step() -> None:
    import torch

    weight = torch.zeros(1, requires_grad=True)
    weight.grad = torch.ones(1)  # not by `backward`, which may start threads and CUDA
    torch.optim.Adam([weight]).step()


def _index_some_rows() -> None:
    import numpy as np
    from sklearn.utils import resample

    resample(np.zeros((2, 1)), random_state=0)  # it searches all packages for data frame plugins


_EXERCISES = {
    "IPython": _format_an_error,
    "matplotlib.pyplot": _draw_a_figure,
    "pandas": _show_a_table,
    "sklearn": _index_some_rows,
    "torch": _take_an_optimiser_step,
}
_exercised: set[str] = set()
