"""Notebooks in `source/` that are no part of the assignment: copies of a master, and scratch."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from nbcloze.errors import UnreadableError
from nbcloze.master.delimiters import Delimiters
from nbcloze.master.model import Node, Role, role_of
from nbcloze.master.solutions import Solutions, cells_in, is_question

# As Jupyter, file managers, sync tools and people name them.
_COPY = re.compile(r"(?<![a-z])(copy|old|backup|bak|orig|solutions?)(?![a-z])|\(\d+\)$", re.I)
_UNTITLED = re.compile(r"untitled\d*", re.IGNORECASE)

Cells = Sequence[Node]


class StrayNotebooks:
    """Tells the masters in an assignment's folder from copies and scratch notebooks."""

    def __init__(
        self, paths: Mapping[str, Path], released: Collection[str], delimiters: Delimiters
    ) -> None:
        self._cells = {name: _cells_at(path) for name, path in paths.items()}
        self._released = released
        self.reasons: dict[str, str] = {}  # by the stray notebook's name

        self._masters: list[str] = []
        with_questions = [name for name in paths if any(map(is_question, self._cells[name]))]
        for name in sorted(with_questions, key=self._originals_first):
            if original := next((m for m in self._masters if self._is_copy(name, m)), None):
                self.reasons[name] = f"is a copy of {original}.ipynb"
            else:
                self._masters.append(name)

        self.solutions = Solutions([c for m in self._masters for c in self._cells[m]], delimiters)
        if not self._masters:
            return
        for name in sorted(paths.keys() - with_questions):
            if _UNTITLED.fullmatch(name):
                self.reasons[name] = "is a scratch notebook"
            elif grade_id := self.solutions.held_by_notebook(self._cells[name]):
                self.reasons[name] = f"holds the solution of cell {grade_id!r}"

    def is_left_out(self, name: str) -> bool:
        """Of grading. One that a master's code names must stay, or the master would fail."""
        named = re.compile(rf"(?<![\w-]){re.escape(name)}(\.ipynb|['\"])")
        cells = (cell for master in self._masters for cell in self._cells[master])
        code = (cell["source"] for cell in cells if cell["cell_type"] == "code")
        return name in self.reasons and not any(map(named.search, code))

    def _originals_first(self, name: str) -> tuple[bool, bool, int, str]:
        return name not in self._released, bool(_COPY.search(name)), len(name), name

    def _is_copy(self, name: str, original: str) -> bool:
        own, theirs = self._cells[name], self._cells[original]
        is_named_so = original in name and bool(_COPY.search(name.replace(original, "", 1)))
        questions = [_questions(own), _questions(theirs)]
        texts = [{cell["source"] for cell in cells} for cells in (own, theirs)]
        is_alike = _mostly_shared(*questions) and _mostly_shared(*texts)
        if name in self._released:  # students have it, so only plain evidence will do
            return is_named_so and is_alike
        own_ids, their_ids = ({grade_id for grade_id, _ in each} for each in questions)
        return is_alike or (is_named_so and bool(own_ids & their_ids))


def _cells_at(path: Path) -> Cells:
    try:
        return cells_in(path.read_bytes())
    except UnreadableError:
        return []  # building the master will say what is wrong


def _questions(cells: Cells) -> set[tuple[str, str]]:
    marked = (cell for cell in cells if role_of(cell) in (Role.ANSWER, Role.TEST))
    return {(cell["metadata"]["nbgrader"].get("grade_id"), cell["source"]) for cell in marked}


def _mostly_shared(one: Collection[object], other: Collection[object]) -> bool:
    return 2 * len({*one} & {*other}) > max(len(one), len(other))
