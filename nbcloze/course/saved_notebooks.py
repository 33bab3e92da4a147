"""A submission's notebooks as the student saved them, with their own outputs."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from nbcloze import limits
from nbcloze.errors import UnreadableError
from nbcloze.master.notebook_file import read_json
from nbcloze.render.text import as_text
from nbcloze.results import TranscriptCell
from nbcloze.submission.contents import NOTEBOOK_NAME
from nbcloze.submission.files import Submission
from nbcloze.submission.unpacking import HEAD_BYTES, looks_like_notebook, unpacked


def saved_notebooks(submission: Submission) -> list[str]:
    """Their names. One in an archive is named as if that were a folder."""
    names = (name for name, stream in _files(submission) if _is_notebook(name, stream))
    return list(islice(names, limits.SUBMISSION_NOTEBOOKS))


def saved_cells(submission: Submission, name: str) -> list[TranscriptCell]:
    """Nothing in them can be trusted."""
    for each, stream in _files(submission):
        if each == name:
            cells = read_json(stream.read(limits.NOTEBOOK_BYTES + 1))["cells"]
            if len(cells) > limits.NOTEBOOK_CELLS:
                raise UnreadableError(f"it has more than {limits.NOTEBOOK_CELLS} cells")
            return [_cell(cell) for cell in cells if isinstance(cell, dict)]
    raise UnreadableError("it is not among the files")


def _files(submission: Submission) -> Iterator[tuple[str, IO[bytes]]]:
    for name, path in submission.paths.items():
        with suppress(UnreadableError):  # a damaged archive hides no other file
            for inner, stream in unpacked(name, path, most_mb=limits.SUBMISSION_MB):
                if not any(map(submission.is_ignored, inner.split("/"))):
                    yield inner, stream


def _is_notebook(name: str, stream: IO[bytes]) -> bool:
    with suppress(UnreadableError):
        return bool(NOTEBOOK_NAME.fullmatch(name)) or looks_like_notebook(stream.read(HEAD_BYTES))
    return False


def _cell(cell: dict[str, Any]) -> TranscriptCell:
    outputs, attachments = cell.get("outputs"), cell.get("attachments")
    return TranscriptCell(
        id="",
        kind=as_text(cell.get("cell_type")),
        source=as_text(cell.get("source")),
        outputs=outputs[: limits.CELL_OUTPUTS] if isinstance(outputs, list) else (),
        attachments=attachments if isinstance(attachments, dict) else {},
    )
