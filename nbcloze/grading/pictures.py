"""The image files that a notebook shows by name. A page must stand alone, so it embeds them."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from nbcloze.execution.interface import Output
from nbcloze.grading.runs import Files
from nbcloze.kernel.saved_pictures import PICTURE_TYPES, SAVED_CONTENT, SAVED_NAME

_ADDRESS = re.compile(r"""(\bsrc=["']|\]\()(?:\./)?([^"')\n]{1,300})""")


class Pictures:
    """Those that were given or handed in, and those that the notebook saved as it ran."""

    def __init__(self, files: Files, outputs: Sequence[Output]) -> None:
        self._files = files
        bundles = (output["data"] for output in outputs if _is_saved(output))
        self._saved = {each[SAVED_NAME]: each.get(SAVED_CONTENT, "") for each in bundles}
        self._names = [name for name in {**files, **self._saved} if _type_of(name)]

    def shown_in(self, markdown: str) -> dict[str, dict[str, str]]:
        """As a cell's attachments."""
        text = unquote(markdown) if "![" in markdown or "<img" in markdown else ""
        return {name: {_type_of(name): self._content(name)} for name in self._names if name in text}

    def embedded_in(self, outputs: Sequence[Output]) -> list[Output]:
        """A cell's outputs as Jupyter has them, with each picture in place of its name."""
        return [
            output | {"data": self._embedded(output["data"])} if "data" in output else output
            for output in outputs
            if not _is_saved(output)
        ]

    def _embedded(self, bundle: Mapping[str, str]) -> dict[str, str]:
        unused = set(self._names)  # once each, or a short output could grow without bound

        def address(found: re.Match[str]) -> str:
            if (name := unquote(found[2])) not in unused:
                return found[0]
            unused.remove(name)
            return f"{found[1]}data:{_type_of(name)};base64,{self._content(name)}"

        rich = ("text/html", "text/markdown") if unused else ()
        return {k: _ADDRESS.sub(address, text) if k in rich else text for k, text in bundle.items()}

    def _content(self, name: str) -> str:
        if name in self._saved:
            return str(self._saved[name])
        return b64encode(self._files[name].read()).decode()


def _is_saved(output: Output) -> bool:
    return SAVED_NAME in output.get("data", ())


def _type_of(name: str) -> str:
    return PICTURE_TYPES.get(PurePosixPath(name).suffix.lower(), "")
