"""Sends out the image files that a cell writes, since the notebook's text may show them."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from nbcloze import limits

PICTURE_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
# The two fields of such an output. It never reaches a page as an output.
SAVED_NAME, SAVED_CONTENT = "text/x-saved-name", "text/x-saved-content"

_MAY_SAVE = re.compile(r"savefig|imsave|imwrite|write_image|\.save\(|\.(png|jpe?g|gif|svg)\b")
_MOST_FOLDERS, _MOST_FILES = 20, 200  # a folder with more holds data, and not figures
_CELLS_IN_FULL = 5


class SavedPictures:
    """Compares the notebook's folder before and after each cell, once any code could save one."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._folder = ""
        self._may_save = False
        self._before: dict[Path, int] = {}
        self._room = _CELLS_IN_FULL * limits.PAGE_SAVED_PICTURES

    def before_cell(self, info: Any) -> None:
        with suppress(OSError):
            self._folder = self._folder or str(Path.cwd())
        self._may_save = self._may_save or bool(_MAY_SAVE.search(info.raw_cell))
        if self._is_wanted():
            self._before = self._listed()

    def after_cell(self, _result: Any) -> None:
        if not self._is_wanted():
            return
        now, room = self._listed(), min(self._room, limits.PAGE_SAVED_PICTURES)
        for path in (path for path, time in now.items() if self._before.get(path) != time):
            with suppress(OSError):
                if (size := path.stat().st_size) <= room:
                    room, self._room = room - size, self._room - size
                    name = path.relative_to(self._folder).as_posix()
                    content = b64encode(path.read_bytes()).decode()
                    self._shell.display_pub.publish({SAVED_NAME: name, SAVED_CONTENT: content})
        self._before = now

    def _is_wanted(self) -> bool:
        is_captured = hasattr(self._shell.display_pub, "outputs")  # within `%%capture`
        is_drawn = "image/png" in self._shell.display_formatter.active_types
        return self._may_save and is_drawn and not is_captured

    def _listed(self) -> dict[Path, int]:
        """Each picture, with the time of its last change."""
        times = {}
        for folder, _, names in islice(os.walk(self._folder), _MOST_FOLDERS):
            for path in (Path(folder, name) for name in sorted(names)[:_MOST_FILES]):
                with suppress(OSError):
                    if path.suffix.lower() in PICTURE_TYPES and path.is_file():
                        times[path] = path.stat().st_mtime_ns
        return times
