"""Reading a notebook file that may be anything at all."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from nbformat import from_dict
from nbgrader.utils import compute_checksum

from nbcloze import limits
from nbcloze.errors import UnreadableError
from nbcloze.files import encodable
from nbcloze.limits import MEGABYTE
from nbcloze.master.notebook_file import read_json
from nbcloze.master.release_checks import SKIPPED_GUARD, is_final_check, without_checks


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
    manifest: Mapping[str, Any] = field(default_factory=dict)  # see `master.model.manifest`


def parse_notebook(content: bytes) -> ParsedNotebook:
    data = read_json(content)
    if len(data["cells"]) > limits.NOTEBOOK_CELLS:
        raise UnreadableError(f"it has more than the limit of {limits.NOTEBOOK_CELLS} cells")
    cells = tuple(_cell(cell) for cell in data["cells"] if isinstance(cell, dict))
    if not any(cell.source.strip() for cell in cells):
        raise UnreadableError("it is a notebook with nothing in it")
    if sum(len(cell.source) for cell in cells) > limits.NOTEBOOK_TEXT:
        raise UnreadableError(
            f"its text is longer than the limit of {limits.NOTEBOOK_TEXT // MEGABYTE} MB"
        )
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > limits.NOTEBOOK_CODE:
        raise UnreadableError(
            f"its code is longer than the limit of {limits.NOTEBOOK_CODE // MEGABYTE} MB"
        )
    return ParsedNotebook(cells, _mapping(data, "metadata", "nbcloze", "release"))


def without_release_checks(notebook: ParsedNotebook) -> ParsedNotebook:
    """With the cells as the master has them. Only the student's own kernel runs those checks."""
    cells = [cell for cell in notebook.cells if not is_final_check(cell.source)]
    bare = (replace(cell, source=without_checks(cell.source)) for cell in cells)
    return replace(notebook, cells=tuple(bare))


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
    if any(SKIPPED_GUARD in _text(_mapping(output).get("text")) for output in outputs[:1]):
        return None  # it stopped before its own code, although Jupyter saves no error for that
    errors = (_text(_mapping(output).get("ename")) for output in outputs)
    return SavedRun(count, next(filter(None, errors), ""))


def _mapping(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _text(value: object) -> str:
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return encodable(text.replace("\r\n", "\n"))
