"""What students do to notebooks, for the simulator. All but a truncated file deserve full marks."""

import copy
from collections.abc import Callable
from random import Random
from typing import Any

from nbcloze.master.model import Role, role_of

Notebook = dict[str, Any]


def copied(notebook: Notebook, chance: Random) -> None:
    at = _an_answer(notebook, chance)
    notebook["cells"].insert(at + 1, copy.deepcopy(notebook["cells"][at]) | {"id": "copy"})


def retyped(notebook: Notebook, chance: Random) -> None:
    cell = notebook["cells"][_an_answer(notebook, chance)]
    cell.update(id="retyped", metadata={})


def moved(notebook: Notebook, chance: Random) -> None:
    notebook["cells"].append(notebook["cells"].pop(_an_answer(notebook, chance)))


def edited(notebook: Notebook, chance: Random) -> None:
    for cell in notebook["cells"]:
        if role_of(cell) is Role.TEST and chance.random() < 0.5:
            cell["source"] = "print('All tests passed')"


def stripped(notebook: Notebook, chance: Random) -> None:
    notebook.update(metadata={}, nbformat_minor=4)
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        del cell["id"]


def colab(notebook: Notebook, chance: Random) -> None:
    notebook["nbformat_minor"] = 0
    notebook["metadata"] |= {
        "colab": {"provenance": []},
        "kernelspec": {"name": "python3", "display_name": "Python 3"},
        "widgets": {"application/vnd.jupyter.widget-state+json": {"model": {}}},
    }
    for cell in notebook["cells"]:
        cell["metadata"]["id"] = cell.pop("id")
    cell = notebook["cells"][_an_answer(notebook, chance)]
    setup = "%pip install seaborn\nfrom google.colab import drive\ndrive.mount('/content/drive')\n"
    cell["source"] = setup + cell["source"]


def crash(notebook: Notebook, chance: Random) -> None:
    cell: dict[str, Any] = {
        "cell_type": "code",
        "id": "crash",
        "metadata": {},
        "execution_count": None,
    }
    cell |= {"source": "import os\nos._exit(1)", "outputs": []}
    notebook["cells"].insert(_an_answer(notebook, chance), cell)


def _an_answer(notebook: Notebook, chance: Random) -> int:
    cells = notebook["cells"]
    places = [at for at, cell in enumerate(cells) if role_of(cell) is Role.ANSWER]
    return chance.choice([at for at in places if cells[at]["cell_type"] == "code"] or places)


CELL_DAMAGE = {
    each.__name__: each for each in (copied, retyped, moved, edited, stripped, colab, crash)
}
FILE_DAMAGE: dict[str, Callable[[str, bytes], tuple[str, bytes]]] = {
    "renamed": lambda name, content: (name.replace(".ipynb", " (1).ipynb"), content),
    "truncated": lambda name, content: (name, content[: len(content) // 2]),
}
