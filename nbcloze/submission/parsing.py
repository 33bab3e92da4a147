"""Reading a notebook file that may be anything at all."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from nbformat import from_dict
from nbgrader.utils import compute_checksum

from nbcloze.errors import UnreadableError
from nbcloze.kernel.spec import MEGABYTE

MAX_BYTES = 256 * MEGABYTE
MAX_CELLS = 2000
MAX_SOURCE = 5 * MEGABYTE  # of all cells together
MAX_CODE = MEGABYTE  # text may hold pictures, but code has to be analysed
_SIGNATURES = {b"%PDF": "a PDF file", b"PK\x03\x04": "a zip or Word file", b"<": "a web page"}


@dataclass(frozen=True)
class SavedRun:
    """How a cell ran for the student. It can be forged: it may cause a hold, never earn a point."""

    count: int | None = None  # its execution count; Colab may leave that out
    error: str = ""  # the name of what it raised


@dataclass(frozen=True)
class SubmittedCell:
    """One cell of a student's file."""

    kind: str
    source: str
    grade_id: str = ""
    ids: tuple[str, ...] = ()  # nbformat's, and Colab's
    attachments: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    saved: SavedRun | None = None  # None if nothing shows that it was run
    skipped: bool = False  # it has the tag `skip-execution`
    fits_checksum: bool = False  # it is still as nbgrader released it
    was_added_to: bool = False  # a read-only cell, from which the student's additions were split
    is_addition: bool = False  # those additions


@dataclass(frozen=True)
class ParsedNotebook:
    """All that is taken from a student's file. Outputs and other metadata are left behind."""

    cells: tuple[SubmittedCell, ...]
    manifest: Mapping[str, Any] = field(default_factory=dict)  # see `master.stamp`


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(f"it is larger than the limit of {MAX_BYTES // MEGABYTE} MB")


def read_json(content: bytes) -> dict[str, Any]:
    check_size(len(content))
    try:
        data = json.loads(content, strict=False)
    except RecursionError:
        raise UnreadableError("it is nested about a thousand levels deep, or more") from None
    except ValueError as error:
        raise UnreadableError(_what_it_is(content, error)) from None
    if not isinstance(data, dict) or not isinstance(data.get("cells"), list):
        raise UnreadableError("it is JSON, but not a notebook in format 4")
    return data


def parse_notebook(content: bytes) -> ParsedNotebook:
    data = read_json(content)
    if len(data["cells"]) > MAX_CELLS:
        raise UnreadableError(f"it has more than the limit of {MAX_CELLS} cells")
    cells = tuple(_cell(cell) for cell in data["cells"] if isinstance(cell, dict))
    if not any(cell.source.strip() for cell in cells):
        raise UnreadableError("it is a notebook with nothing in it")
    if sum(len(cell.source) for cell in cells) > MAX_SOURCE:
        raise UnreadableError(f"its text is longer than the limit of {MAX_SOURCE // MEGABYTE} MB")
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > MAX_CODE:
        raise UnreadableError(f"its code is longer than the limit of {MAX_CODE // MEGABYTE} MB")
    return ParsedNotebook(cells, _mapping(data, "metadata", "nbcloze", "release"))


def _what_it_is(content: bytes, error: ValueError) -> str:
    start = content[:1000].removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        return "it is empty"
    if isinstance(error, UnicodeError) and start.startswith(b"{"):
        return "it was saved in another encoding than UTF-8"
    if start.startswith(b"{"):
        return f"it is cut short or damaged ({error})"
    kinds = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    return f"it is {next(kinds, 'a script or other text')}, not a notebook"


def _cell(cell: dict[str, Any]) -> SubmittedCell:
    ids = (cell.get("id"), _mapping(cell, "metadata").get("id"))
    kind = cell.get("cell_type")
    attachments = _mapping(cell, "attachments")
    tags = _mapping(cell, "metadata").get("tags")
    return SubmittedCell(
        kind=kind if kind in ("code", "markdown") else "raw",
        source=_text(cell.get("source")),
        grade_id=_text(_mapping(cell, "metadata", "nbgrader").get("grade_id")),
        ids=tuple(each for each in ids if isinstance(each, str)),
        attachments={
            name: {mime: _text(data) for mime, data in _mapping(attachments, name).items()}
            for name in attachments
        },
        saved=_saved_run(cell),
        skipped=isinstance(tags, list) and "skip-execution" in tags,
        fits_checksum=_fits_checksum(cell),
    )


def _fits_checksum(cell: dict[str, Any]) -> bool:
    tags = _mapping(cell, "metadata", "nbgrader")
    node = {"source": _text(cell.get("source")), "metadata": {"nbgrader": tags}}
    with suppress(AttributeError, KeyError, TypeError, ValueError, RecursionError):
        node["cell_type"] = cell["cell_type"]
        return bool(tags["checksum"] == compute_checksum(from_dict(node)))
    return False


def _saved_run(cell: dict[str, Any]) -> SavedRun | None:
    count, outputs = cell.get("execution_count"), cell.get("outputs")
    count = count if isinstance(count, int) else None
    outputs = outputs if isinstance(outputs, list) else []
    if count is None and not outputs and not _mapping(cell, "metadata", "executionInfo"):
        return None
    errors = (_text(_mapping(output).get("ename")) for output in outputs)
    return SavedRun(count, next(filter(None, errors), ""))


def _mapping(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _text(value: object) -> str:
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return text.replace("\r\n", "\n").encode(errors="replace").decode()
