"""A master as the grader sees it: each cell's role, solved and as released."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import Any

from nbcloze.errors import MasterError
from nbcloze.files import digest
from nbcloze.master.blanks import Cloze, parse_cloze, refuse_markers_outside
from nbcloze.master.delimiters import Delimiters, LineError
from nbcloze.master.mark_schemes import MarkScheme, read_scheme, without_scheme

GUARD_ID = "nbcloze-blanks"
Node = Mapping[str, Any]  # a notebook or a cell, in nbformat's layout

_PART = re.compile(r"<!--\s*nbcloze:\s*part\s*-->", re.IGNORECASE)
_HEADING = re.compile(r"^#+ +(.+)$", re.MULTILINE)


class Role(StrEnum):
    """What a master's cell is for: an answer, a test, read-only content or free editing."""

    ANSWER = "answer"
    TEST = "test"
    GIVEN = "given"  # read-only cells and tasks
    FREE = "free"


@dataclass(frozen=True, eq=False)
class MasterCell:
    """One cell of a master, with its full source and its released form."""

    index: int
    role: Role
    source: str  # with solutions and hidden tests
    node: Node  # as released
    part: int | None
    cloze: Cloze | None
    scheme: MarkScheme = field(default_factory=MarkScheme)
    attachments: Node = field(default_factory=dict)  # with those that only the solution shows

    @property
    def id(self) -> str:
        return str(self.node["id"])

    @property
    def kind(self) -> str:
        return str(self.node["cell_type"])

    @property
    def released(self) -> str:
        return str(self.node["source"])

    @property
    def grade_id(self) -> str:
        return str(_nbgrader(self.node).get("grade_id", ""))

    @property
    def points(self) -> float | None:
        tags = _nbgrader(self.node)
        return float(tags.get("points", 0)) if tags.get("grade") or tags.get("task") else None

    @property
    def is_manual(self) -> bool:
        return self.points is not None and self.role is not Role.TEST

    @property
    def name(self) -> str:
        return cell_name(self.node, self.index)

    @cached_property
    def solved(self) -> str:
        """As a student with full marks would hand it in."""
        return self.cloze.fill() if self.cloze else self.released


@dataclass(frozen=True)
class Question:
    """Answer cells, and the run of tests that follows them."""

    answers: tuple[MasterCell, ...]
    tests: tuple[MasterCell, ...]


@dataclass(frozen=True)
class ScoreGroup:
    """Cells whose points are added up into one row of a table of results."""

    name: str
    start: MasterCell
    marked: tuple[MasterCell, ...]


@dataclass(frozen=True, eq=False)
class Master:
    """An instructor's notebook, together with the release that is made from it."""

    name: str
    cells: tuple[MasterCell, ...]
    parts: tuple[str, ...]
    release: Node
    delimiters: Delimiters
    chosen_kernel: str = ""  # by the course's settings

    @property
    def kernel(self) -> str:
        own = self.release["metadata"].get("kernelspec", {}).get("name")
        return self.chosen_kernel or str(own or "python3")

    @property
    def is_python(self) -> bool:
        language = self.release["metadata"].get("kernelspec", {}).get("language", "python")
        return str(language).lower().startswith("python")

    @cached_property
    def answers(self) -> list[MasterCell]:
        return [cell for cell in self.cells if cell.role is Role.ANSWER]

    @cached_property
    def tests(self) -> list[MasterCell]:
        return [cell for cell in self.cells if cell.role is Role.TEST]

    @cached_property
    def with_points(self) -> list[MasterCell]:
        return [cell for cell in self.cells if cell.points is not None]

    @cached_property
    def questions(self) -> list[Question]:
        groups: list[tuple[list[MasterCell], list[MasterCell]]] = [([], [])]
        for cell in self.cells:
            if cell.role is Role.TEST:
                groups[-1][1].append(cell)
            elif cell.role is Role.ANSWER and cell.kind == "code":
                if groups[-1][1]:
                    groups.append(([], []))
                groups[-1][0].append(cell)
        return [Question(tuple(answers), tuple(tests)) for answers, tests in groups if tests]

    def tests_of(self, answer: MasterCell) -> tuple[MasterCell, ...]:
        """The tests of this answer's question; none if it is in no question."""
        return next((q.tests for q in self.questions if answer in q.answers), ())

    @cached_property
    def score_groups(self) -> list[ScoreGroup]:
        """The declared parts; without any, the headings; without those, each cell with points."""
        starts = {0: self.name}
        for cell in self.cells:
            if self.parts and cell.part is not None and _PART.search(cell.released):
                starts[cell.index] = self.parts[cell.part]
            elif not self.parts and cell.kind == "markdown":
                heading = _HEADING.match(cell.released.lstrip())
                if heading:
                    starts[cell.index] = heading[1].strip("# ")
        marked = self.with_points
        score_groups = [
            ScoreGroup(starts[start], self.cells[start], inside)
            for start, end in pairwise([*starts, len(self.cells)])
            if (inside := tuple(cell for cell in marked if start <= cell.index < end))
        ]
        if self.parts or len(score_groups) > 1:
            return score_groups
        return [ScoreGroup(cell.grade_id, cell, (cell,)) for cell in marked]

    def score_group_of(self, cell: MasterCell) -> str:
        """Where its points are counted: with the next cell that has any."""
        later = (each for each in self.score_groups if each.marked[-1].index >= cell.index)
        return next((each.name for each in later), self.name)


def build_master(name: str, solved: Node, release: Node, delimiters: Delimiters) -> Master:
    """Join a notebook from before its solutions were removed with the release made of it."""
    originals = {cell["id"]: cell for cell in solved["cells"]}
    cells, parts = [], list[str]()
    for index, node in enumerate(release["cells"]):
        original, role = originals.get(node["id"], node), role_of(node)
        source = original["source"]
        scheme = read_scheme(source, delimiters.scheme, is_code=node["cell_type"] == "code")
        if role is Role.ANSWER:
            source = without_scheme(source, delimiters.scheme)
        if node["cell_type"] == "markdown" and _PART.search(node["source"]):
            heading = _HEADING.search(node["source"])
            parts.append(heading[1].strip() if heading else f"Part {len(parts) + 1}")
        cloze = cloze_of(node | {"source": source}, delimiters) if role is Role.ANSWER else None
        part = len(parts) - 1 if parts else None
        attachments = original.get("attachments", {})
        cells.append(MasterCell(index, role, source, node, part, cloze, scheme, attachments))
    return Master(name, tuple(cells), tuple(parts), release, delimiters)


def role_of(cell: Node) -> Role:
    tags = _nbgrader(cell)
    if tags.get("solution"):
        return Role.ANSWER
    if tags.get("grade") and cell["cell_type"] == "code":
        return Role.TEST
    return Role.GIVEN if tags.get("locked") or tags.get("task") or tags.get("grade") else Role.FREE


def cloze_of(cell: Node, delimiters: Delimiters) -> Cloze:
    source = without_scheme(cell["source"], delimiters.scheme)
    return parse_cloze(source, delimiters.solution, is_code=cell["cell_type"] == "code")


def is_marked_by_staff(cell: Node) -> bool:
    tags = _nbgrader(cell)
    return bool(tags.get("task") or (tags.get("solution") and tags.get("grade")))


def cell_name(cell: Node, index: int) -> str:
    grade_id = _nbgrader(cell).get("grade_id")
    return f"cell {grade_id!r}" if grade_id else f"cell {index + 1}"


def check_cells(name: str, cells: Sequence[Node], delimiters: Delimiters) -> None:
    """Refuse a master that could release a secret, naming the cell and line."""
    for index, cell in enumerate(cells):
        if role_of(cell) is not Role.FREE and not _nbgrader(cell).get("grade_id"):
            raise MasterError(f"{name}, {cell_name(cell, index)}: it has a type but no id")
        try:
            check_cell(cell, delimiters)
        except LineError as error:
            raise MasterError(f"{name}, {cell_name(cell, index)}, {error}") from None
    uses = Counter(_nbgrader(cell).get("grade_id") for cell in cells if role_of(cell) != Role.FREE)
    for grade_id, count in uses.items():
        if grade_id and count > 1:
            raise MasterError(f"{name}: {count} cells have the id {grade_id!r}. Give each its own.")


def check_cell(cell: Node, delimiters: Delimiters) -> None:
    source, tags = cell["source"], _nbgrader(cell)
    delimiters.check(source)
    for region, allowed, home in (
        (delimiters.solution, tags.get("solution"), "an answer cell"),
        (delimiters.hidden, tags.get("grade"), "an Autograded tests cell"),
        (delimiters.scheme, is_marked_by_staff(cell), "a Manually graded answer or task cell"),
    ):
        if (spans := region.spans(source)) and not allowed:
            raise LineError(
                spans[0].start, f"{region.begin} belongs in {home}; set the cell's type"
            )
    if role_of(cell) is Role.ANSWER:
        parse_cloze(source, delimiters.solution, is_code=cell["cell_type"] == "code")
    elif cell["cell_type"] == "code":
        hidden = delimiters.hidden.lines(source)
        visible = [(n, line) for n, line in enumerate(source.split("\n"), 1) if n not in hidden]
        refuse_markers_outside([(n, line) for n, line in visible if "BLANK" in line])
        for number, line in visible:
            if re.match(r"\s*(from|import) nbcloze\b", line) or (
                "import expect" in source and re.match(r"\s*expect\(", line)
            ):
                raise LineError(number, "students lack nbcloze; move this into the hidden tests")


def manifest(cells: Sequence[Node]) -> dict[str, str]:
    """What a release holds, kept in its metadata. It tells an older release from damage."""
    return {cell["id"]: cell_digest(cell["source"]) for cell in cells}


def cell_digest(source: str) -> str:
    return digest(" ".join(source.split()).encode(errors="replace"))[:8]


def _nbgrader(cell: Node) -> Node:
    tags: Node = cell["metadata"].get("nbgrader", {})
    return tags
