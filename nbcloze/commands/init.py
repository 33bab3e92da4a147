"""`nbcloze init` and `nbcloze new`: a course to start from, and a master to start from."""

import re
import shutil
from pathlib import Path

from nbcloze.errors import NbclozeError

_PACKAGE = Path(__file__).parent.parent
_TEMPLATES = _PACKAGE / "commands" / "templates"
_CONFIG = "nbgrader_config.py"


def init(root: Path, *, empty: bool) -> list[str]:
    """Returns the assignments that it added. It never overwrites anything."""
    if (root / _CONFIG).exists():
        raise NbclozeError(
            f"{root} is a course already. To use nbcloze in it, add this line to its {_CONFIG}:\n"
            "import nbcloze; nbcloze.configure(c)"
        )
    (root / "source").mkdir(parents=True, exist_ok=True)
    added = []
    for master in () if empty else sorted(_shipped_masters().iterdir()):
        if master.is_dir() and not (copy := root / "source" / master.name).exists():
            clutter = shutil.ignore_patterns(".*", "__pycache__")
            shutil.copytree(master, copy, ignore=clutter, copy_function=shutil.copyfile)
            added.append(master.name)
    if not (root / ".gitignore").exists():
        shutil.copyfile(_TEMPLATES / "gitignore", root / ".gitignore")
    shutil.copyfile(_TEMPLATES / f"{_CONFIG}.txt", root / _CONFIG)
    return added


def add_example(folder: Path, name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise NbclozeError(f"Name the assignment with letters, digits, - and _ only, not {name!r}.")
    if folder.exists():
        raise NbclozeError(f"{folder} exists already. Choose another name.")
    folder.mkdir(parents=True)
    return shutil.copyfile(_TEMPLATES / "example.ipynb", folder / f"{name}.ipynb")


def _shipped_masters() -> Path:
    """A built package carries them. A checkout has them once, in its own course."""
    built = _PACKAGE / "masters"
    return built if built.is_dir() else _PACKAGE.parent / "source"
