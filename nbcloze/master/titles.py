"""What a master's cells are called when students read of them. They never see a cell's id."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from nbcloze.master.model import Master, MasterCell, Role

_HEADING = re.compile(r"#+ +(.+)")
_MARKUP = re.compile(r"<!--.*?-->|^[#\s]+|[*`]", re.DOTALL | re.MULTILINE)
_QUOTED = 40  # characters of a cell's first line


@lru_cache(maxsize=64)
def cell_titles(master: Master) -> dict[MasterCell, str]:
    """Each fits into a sentence, as in: task 2 in “Meet the data”."""
    titles = {cell: _by_first_line(cell) for cell in master.cells}
    sections = _sections(master)
    for section, members in groupby(master.cells, sections.__getitem__):
        cells = list(members)
        place = f" in “{section}”" if section else ""
        answers = [cell for cell in cells if cell.role is Role.ANSWER]
        titles |= _numbered([cell for cell in answers if cell.kind == "code"], "task", place)
        written = [cell for cell in answers if cell.kind != "code"]
        titles |= _numbered(written, "written answer", place)
    for question in (each for each in master.questions if each.answers):
        task = titles[question.answers[-1]]
        titles |= _numbered(question.tests, "check", f" of {task}")
    return titles


def _sections(master: Master) -> dict[MasterCell, str]:
    """The part that each cell is in; without parts, the nearest heading above it."""
    sections, heading = {}, ""
    for cell in master.cells:
        if master.parts:
            heading = "" if cell.part is None else master.parts[cell.part]
        elif cell.kind == "markdown" and (found := _HEADING.match(cell.released.lstrip())):
            heading = found[1].strip("# ")
        sections[cell] = heading
    return sections


def _numbered(cells: Sequence[MasterCell], noun: str, place: str) -> dict[MasterCell, str]:
    if len(cells) == 1:
        return {cells[0]: f"the {noun}{place}"}
    return {cell: f"{noun} {number}{place}" for number, cell in enumerate(cells, 1)}


def _by_first_line(cell: MasterCell) -> str:
    is_code = cell.kind == "code"
    text = cell.released if is_code else _MARKUP.sub("", cell.released)
    line = text.strip().partition("\n")[0]
    if not line:
        return "an empty cell"
    start = line if len(line) <= _QUOTED else f"{line[:_QUOTED].rsplit(' ', 1)[0]}…"
    return f"the {'cell' if is_code else 'text'} that begins “{start}”"
