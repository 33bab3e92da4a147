"""Looks for secrets in the files that go out with a release, whatever they are packed in."""

from pathlib import Path, PurePosixPath

from nbcloze.errors import UnreadableError
from nbcloze.master.delimiters import Delimiters
from nbcloze.master.model import Node, Role, role_of
from nbcloze.master.solutions import Solutions, cells_in
from nbcloze.submission.unpacking import SCRIPT_SUFFIXES, looks_like_notebook, unpacked

_SEARCHED_BYTES = 50_000_000  # of each file


def secret_in(name: str, path: Path, delimiters: Delimiters, solutions: Solutions) -> str | None:
    """Why the file must not be released, as a sentence about it."""
    try:
        for inner, stream in unpacked(name, path):
            if secret := _secret(inner, stream.read(_SEARCHED_BYTES), delimiters, solutions):
                return f"the file {inner} {secret}"
    except UnreadableError as error:
        return f"the file {name} cannot be checked for solutions, since {error}"
    return None


def _secret(name: str, content: bytes, delimiters: Delimiters, solutions: Solutions) -> str | None:
    for region in delimiters:
        if region.begin.encode() in content and region.end.encode() in content:
            return f"holds {region.begin}"
    grade_id = None
    if cells := _cells_if_notebook(content):
        if any(map(_is_masters_answer, cells)):
            return "is a master"
        grade_id = solutions.held_by_notebook(cells)
    elif PurePosixPath(name).suffix.lower() in SCRIPT_SUFFIXES:
        grade_id = solutions.held_by_script(content.decode(errors="replace"))
    return f"holds the solution of cell {grade_id!r}" if grade_id else None


def _cells_if_notebook(content: bytes) -> list[Node]:
    try:
        return cells_in(content) if looks_like_notebook(content) else []
    except UnreadableError:
        return []


def _is_masters_answer(cell: Node) -> bool:
    """Releasing gives each answer cell a checksum."""
    return role_of(cell) is Role.ANSWER and "checksum" not in cell["metadata"]["nbgrader"]
