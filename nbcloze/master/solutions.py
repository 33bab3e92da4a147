"""Recognises an assignment's solutions in other notebooks and scripts, without their markers."""

from collections.abc import Iterable, Sequence

import nbformat

from nbcloze.analysis.prose import text_key
from nbcloze.errors import UnreadableError
from nbcloze.master.delimiters import Delimiters, LineError
from nbcloze.master.mark_schemes import without_scheme
from nbcloze.master.model import Node, Role, role_of
from nbcloze.master.notebook_file import read_json

_TELLING = 20  # characters; a shorter answer can turn up anywhere by chance


class Solutions:
    """The lines that a release removes from each answer, to search other files for."""

    def __init__(self, cells: Sequence[Node], delimiters: Delimiters) -> None:
        shown = [cell for cell in cells if role_of(cell) in (Role.GIVEN, Role.FREE)]
        public = {line for cell in shown for line in code_lines(cell["source"])}
        self._answers: dict[str, set[str]] = {}
        for cell in cells:
            if role_of(cell) is Role.ANSWER:
                lines = code_lines(_removed(cell["source"], delimiters)) - public
                is_telling = cell["cell_type"] == "code" or _length(lines) >= _TELLING
                if lines and is_telling:
                    self._answers[cell["metadata"]["nbgrader"].get("grade_id", "")] = lines

    def held_by_script(self, text: str) -> str | None:
        """The id of an answer, if the text has half of them: a library may well share one."""
        held = self._held(text)
        return held[0] if held and 2 * len(held) >= len(self._answers) else None

    def held_by_notebook(self, cells: Iterable[Node]) -> str | None:
        """The id of an answer that is there. A read-only cell is given on purpose."""
        text = "\n".join(cell["source"] for cell in cells if role_of(cell) is not Role.GIVEN)
        telling = (each for each in self._held(text) if _length(self._answers[each]) >= _TELLING)
        return next(telling, None) or self.held_by_script(text)

    def _held(self, text: str) -> list[str]:
        lines = code_lines(text)
        return [grade_id for grade_id, answer in self._answers.items() if answer <= lines]


def code_lines(text: str) -> set[str]:
    """Each line, without spacing, style of quotes or anything after a `#`."""
    return {text_key(line.partition("#")[0]) for line in text.splitlines()} - {""}


def cells_in(content: bytes) -> list[Node]:
    """The cells of a notebook that staff wrote, with their text joined."""
    try:
        cells: list[Node] = nbformat.v4.to_notebook_json(read_json(content)).cells
        return [cell for cell in cells if role_of(cell) and isinstance(cell["source"], str)]
    except (AttributeError, KeyError, TypeError):
        raise UnreadableError("it is not a valid notebook") from None


def is_question(cell: Node) -> bool:
    tags = cell["metadata"].get("nbgrader", {})
    return any(tags.get(kind) for kind in ("solution", "grade", "task"))


def _removed(source: str, delimiters: Delimiters) -> str:
    try:
        source = without_scheme(source, delimiters.scheme)
        numbers = delimiters.solution.lines(source)
    except LineError:
        return source
    lines = enumerate(source.split("\n"), 1)
    kept = [line for number, line in lines if number in numbers and not delimiters.meant_by(line)]
    return "\n".join(kept) if numbers else source


def _length(lines: Iterable[str]) -> int:
    return sum(map(len, lines))
