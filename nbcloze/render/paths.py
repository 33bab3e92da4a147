"""Takes the grading machine's folders out of text. They mean nothing to a student."""

import re
import sys
import sysconfig
from pathlib import Path

_SYSTEM = ("/", "/usr", "/usr/local")
# A path begins after no other part of one, but may follow a colour code.
_FOLDERS = r"(?:(?<![\w./~-])|(?<=\dm))~?(?=/[^/])[^\s\x1b'\"<>]{0,300}?"
_SCRATCH = rf"{_FOLDERS}/nbcloze-\w{{8}}/\w+"
_REPLACEMENTS = [
    (rf"{_SCRATCH}/work(?:/|\b)", "./"),
    (rf"{_SCRATCH}/home\b", "~"),
    (rf"{_SCRATCH}(?:/tmp\b)?", "[temporary]"),
    (r"\[temporary\]/ipykernel_\d+/\d+\.py:(?=\d)", "Line "),  # a cell, in a warning
    # By their look too, since a cluster's workers have folders of their own.
    (rf"{_FOLDERS}/(?:site|dist)-packages\b/?", ""),
    (rf"{_FOLDERS}/lib/python3\.\d+/", ""),
]
_INSTALLED = sys.prefix, sys.base_prefix, str(Path(__file__).parents[2])
_OWN = {
    f"{sysconfig.get_path('purelib')}/": "",
    f"{sysconfig.get_path('stdlib')}/": "",
    f"{Path(__file__).parents[1]}/": "nbcloze/",
    **{each: "[Python]" for each in _INSTALLED if each not in _SYSTEM},
}
_PATTERNS = [(re.compile(pattern), text) for pattern, text in _REPLACEMENTS]
_TELLTALE = re.compile(r"/nbcloze-|-packages|/lib/python3")


def without_machine_paths(text: str) -> str:
    for folder, short in _OWN.items():
        text = text.replace(folder, short)
    for pattern, short in _PATTERNS if _TELLTALE.search(text) else ():
        text = pattern.sub(short, text)
    return text
