"""A student's folder in `autograded/`: the graded notebooks, their transcripts and a stamp.

Formgrader's "Open live notebook" lets staff run and save a graded notebook. So pages are made from
the transcripts, which hold no secret: `nbgrader generate_feedback` copies them to `feedback/`.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from nbcloze.master.model import Node
from nbcloze.results import Transcript

STAMP = ".nbcloze"  # a file in a folder that we wrote, with the fingerprint of what it is from
TRANSCRIPTS = ".nbcloze-transcripts.json"


def graded_files(
    notebooks: Mapping[str, Node], transcripts: Mapping[str, Transcript], fingerprint: str
) -> dict[str, bytes]:
    files = {f"{name}.ipynb": json.dumps(notebook).encode() for name, notebook in notebooks.items()}
    return files | {TRANSCRIPTS: encode_transcripts(transcripts), STAMP: fingerprint.encode()}


def stamp_in(folder: Path, names: Iterable[str] = ()) -> str | None:
    """What a folder of ours was made from, if it still has these files."""
    whole = all((folder / name).is_file() for name in (STAMP, *names))
    return (folder / STAMP).read_text() if whole else None


def encode_transcripts(transcripts: Mapping[str, Transcript]) -> bytes:
    return json.dumps(msgspec.to_builtins(transcripts)).encode()  # a name may not be UTF-8


def read_transcripts(folder: Path) -> dict[str, Transcript]:
    return msgspec.convert(json.loads((folder / TRANSCRIPTS).read_bytes()), dict[str, Transcript])
