"""The state of matching a student's cells to the master's; the rules are in `matching`."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbcloze.analysis.equality import cell_key, is_same_cell
from nbcloze.analysis.prose import text_key
from nbcloze.analysis.tokens import has_code
from nbcloze.master.model import GUARD_ID, Master, MasterCell, Role, cell_digest
from nbcloze.results import Hold
from nbcloze.submission.parsing import ParsedNotebook
from nbcloze.submission.similarity import (
    as_code,
    fit,
    is_prose,
    is_unfinished,
    is_untouched,
)


@dataclass
class Matching:
    """Which student cell, by its position in the submission, stands for which master cell."""

    owner: dict[MasterCell, int] = field(default_factory=dict)
    anchors: dict[int, MasterCell] = field(default_factory=dict)  # owners in the master's order
    added: set[int] = field(default_factory=set)
    copies: set[int] = field(default_factory=set)  # repeats, with nothing new in them
    echoes: set[int] = field(default_factory=set)  # added cells that repeat code, in other words
    drafts: dict[int, MasterCell] = field(default_factory=dict)  # added: unfinished versions
    outdated: set[int] = field(default_factory=set)  # unchanged cells of an older release
    found: set[MasterCell] = field(default_factory=set)  # answers known only by look or position
    never_had: set[MasterCell] = field(default_factory=set)  # added since the student's release
    by_nbgrader: bool = False  # the release was nbgrader's own, which has no manifest
    doubts: list[Hold] = field(default_factory=list)


class Pairing:
    """A matching in progress, with the queries and updates that the matching rules share."""

    def __init__(self, master: Master, notebook: ParsedNotebook) -> None:
        self.master, self.cells, self.manifest = master, notebook.cells, notebook.manifest
        self.result = Matching(added=set(range(len(self.cells))))
        is_ours = self.manifest or any(GUARD_ID in cell.ids for cell in self.cells)
        self.result.by_nbgrader = not is_ours and any(cell.grade_id for cell in self.cells)
        self.code_slots = [slot for slot in master.answers if slot.kind == "code"]
        self.given_texts = [text_key(c.released) for c in master.cells if c.role is not Role.ANSWER]
        self.texts = [text_key(cell.source) for cell in self.cells]
        self.codes = [as_code(cell) for cell in self.cells]
        self.claims: dict[int, MasterCell] = {}
        self.old_prose: set[int] = set()  # of an earlier release, and no longer in the master
        self.anchored: list[int] = []
        self._fits: dict[tuple[int, MasterCell], float] = {}

    def strays(self, slot: MasterCell) -> Iterator[int]:
        """Added cells of the kind that could answer `slot`."""
        kept = {cell_key(self.source(at), slot.kind) for at in self.result.owner.values()}
        for at in sorted(self.result.added - self.result.echoes - self.old_prose):
            cell = self.cells[at]
            is_code = has_code(self.codes[at]) and (cell.kind == "code" or not is_prose(cell))
            # Two questions can be given the same words, such as "Yes".
            fills_gap = slot not in self.result.owner and self.in_place(at, slot)
            key = cell_key(cell.source, slot.kind)
            is_new = key not in kept or (slot.kind != "code" and fills_gap)
            if is_new and (is_code if slot.kind == "code" else is_prose(cell)):
                kept.add(key)
                yield at

    def in_place(self, at: int, slot: MasterCell) -> bool:
        after = bisect_left(self.anchored, at)
        low, high = -1, len(self.master.cells)
        if after > 0:
            low = self.result.anchors[self.anchored[after - 1]].index
        if after < len(self.anchored):
            high = self.result.anchors[self.anchored[after]].index
        return low <= slot.index <= high

    def is_open(self, slot: MasterCell) -> bool:
        return self.is_empty(slot) or is_unfinished(self.answer(slot), slot)

    def is_empty(self, slot: MasterCell) -> bool:
        return is_untouched(self.answer(slot), slot)

    def answer(self, slot: MasterCell) -> str:
        at = self.result.owner.get(slot)
        if at is None or at in self.result.outdated:
            return ""
        return self.codes[at] if slot.kind == "code" else self.source(at)

    def open_written(self) -> list[MasterCell]:
        return [slot for slot in self.master.answers if slot.kind != "code" and self.is_open(slot)]

    def is_as_released(self, at: int, slot: MasterCell) -> bool:
        return at in self.result.outdated or is_same_cell(self.source(at), slot.released, slot.kind)

    def is_stamped(self, at: int) -> bool:
        """Whether the cell is as it was in the student's own release, whichever that was."""
        cell = self.cells[at]
        return cell_digest(cell.source) in map(self.manifest.get, cell.ids)

    def is_newer(self, slot: MasterCell) -> bool:
        return bool(self.manifest) and slot.id not in self.manifest

    def assign(self, slot: MasterCell, at: int) -> None:
        self.result.owner[slot] = at
        self.result.added.discard(at)
        self.result.copies.discard(at)

    def adopt(self, slot: MasterCell, at: int) -> None:
        former = self.result.owner.get(slot)
        if former is not None and not self.is_as_released(former, slot):
            self.result.added.add(former)
        elif former is not None and not self.cells[former].grade_id:
            # One bare stub is like another, so it may be that of a question which has none.
            missing = (each for each in self.master.answers if each not in self.result.owner)
            if heir := next((each for each in missing if each.released == slot.released), None):
                self.assign(heir, former)
        self.assign(slot, at)
        self.result.found.add(slot)

    def find_anchors(self) -> None:
        # One bare stub is like another, so it says nothing about where we are.
        uses = Counter(text_key(slot.released) for slot in self.master.answers)
        owners = {
            at: slot
            for slot, at in self.result.owner.items()
            if self.cells[at].grade_id or uses[self.text(at)] < 2
        }
        self.anchored = longest_run(owners)
        self.result.anchors = {at: owners[at] for at in self.anchored}

    def source(self, at: int) -> str:
        return self.cells[at].source

    def text(self, at: int) -> str:
        return self.texts[at]

    def fit(self, at: int, slot: MasterCell) -> float:
        if (at, slot) not in self._fits:
            self._fits[at, slot] = fit(self.codes[at], slot, self.master)
        return self._fits[at, slot]


def longest_run(slots: dict[int, MasterCell]) -> list[int]:
    """The most positions whose slots are in the master's order; the earliest, of equals."""
    ends: list[int] = []
    before: dict[int, int | None] = {}
    for at in sorted(slots):
        length = bisect_left(ends, slots[at].index, key=lambda end: slots[end].index)
        if length == len(ends) or slots[ends[length]] is not slots[at]:
            before[at] = ends[length - 1] if length else None
            ends[length : length + 1] = [at]
    run = []
    last = ends[-1] if ends else None
    while last is not None:
        run.append(last)
        last = before[last]
    return run[::-1]


def question_cells(master: Master, answer: MasterCell) -> list[MasterCell]:
    """The cells that set one question: the text just above its answer, and its tests."""
    above = master.cells[max(answer.index - 1, 0)]
    prompt = [above] if above.kind == "markdown" and above.role is not Role.ANSWER else []
    tests = next((each.tests for each in master.questions if answer in each.answers), ())
    return [*prompt, *tests]
