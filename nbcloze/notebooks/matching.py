"""Which of a student's cells stands for which cell of the master.

The rules run in order, each on what the last left over: grade id, cell id, the same text, the look
of an answer, similar text, and position. What remains is the student's own.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbcloze.notebooks.likeness import (
    as_code,
    fit,
    is_prose,
    is_unfinished,
    is_untouched,
    similarity,
)
from nbcloze.notebooks.master import GUARD_ID, Master, MasterCell, Role, fingerprint
from nbcloze.notebooks.python import essence, squeeze
from nbcloze.notebooks.reading import Submission

FOREIGN = "it seems to belong to another assignment"

_CONVINCING = 1.0
_PLAUSIBLE = 0.6
_IN_PLACE = 0.35  # what standing in an answer's place adds to the evidence
_TIE = 0.1
_EDITED = {Role.FREE: 0.6, Role.GIVEN: 0.85, Role.TEST: 0.85}


@dataclass
class Matching:
    """Students' cells are known by their position in the submission."""

    owner: dict[MasterCell, int] = field(default_factory=dict)
    anchors: dict[int, MasterCell] = field(default_factory=dict)  # owners in the master's order
    added: set[int] = field(default_factory=set)
    copies: set[int] = field(default_factory=set)  # repeats, with nothing new in them
    outdated: set[int] = field(default_factory=set)  # unchanged cells of an older release
    found: set[MasterCell] = field(default_factory=set)  # answers known only by look or position
    doubts: list[str] = field(default_factory=list)


def match(master: Master, submission: Submission) -> Matching:
    matcher = _Matcher(master, submission)
    matcher.by_identity()
    matcher.by_same_text()
    matcher.settle_copies()
    matcher.by_look()
    matcher.by_similar_text()
    matcher.by_position()
    matcher.drop_repeats()
    matcher.doubt_missing_answers()
    matcher.doubt_assignment()
    return matcher.result


class _Matcher:
    def __init__(self, master: Master, submission: Submission) -> None:
        self.master, self.cells, self.stamp = master, submission.cells, submission.stamp
        self.result = Matching(added=set(range(len(self.cells))))
        self.texts = [squeeze(cell.source) for cell in self.cells]
        self.claims: dict[int, MasterCell] = {}
        self.anchored: list[int] = []

    def by_identity(self) -> None:
        by_grade_id = {cell.grade_id: cell for cell in self.master.cells if cell.grade_id}
        by_id = {cell.id: cell for cell in self.master.cells}
        for at, cell in enumerate(self.cells):
            slots = [by_grade_id.get(cell.grade_id), *map(by_id.get, cell.ids)]
            if slot := next(filter(None, slots), None):
                self.claims[at] = slot
                if (
                    self.stamp.get(slot.id)
                    == fingerprint(cell.source)
                    != fingerprint(slot.released)
                ):
                    self.result.outdated.add(at)

    def by_same_text(self) -> None:
        by_text = defaultdict(list)
        for slot in self.master.cells:
            by_text[squeeze(slot.released)].append(slot)
        taken, previous = set(self.claims.values()), -1
        for at, text in enumerate(self.texts):
            if at not in self.claims and text and (slots := by_text.get(text)):
                self.claims[at] = min(slots, key=lambda s: (s in taken, s.index < previous))
                taken.add(self.claims[at])
            previous = self.claims[at].index if at in self.claims else previous

    def settle_copies(self) -> None:
        """Of several cells that claim one place, the one with the work takes it."""
        rivals = defaultdict(list)
        for at, slot in self.claims.items():
            rivals[slot].append(at)
        for slot, places in rivals.items():
            unchanged = [at for at in places if self.is_as_released(at, slot)]
            if slot.role in (Role.ANSWER, Role.FREE):
                worth = [at for at in places if at not in unchanged] or unchanged
                worth = [a for a in worth if not is_unfinished(self.source(a), slot)] or worth
            else:
                worth = unchanged or places
            rivals[slot] = worth
            self.result.copies.update(unchanged)
        in_order = _longest_run({at: slot for slot, places in rivals.items() for at in places})
        for slot, places in rivals.items():
            self.assign(slot, next((at for at in places if at in in_order), places[0]))
        self.result.added -= self.result.copies
        self.find_anchors()

    def by_look(self) -> None:
        """Code that was retyped elsewhere, or lost its metadata."""
        slots = [slot for slot in self.master.answers if slot.kind == "code"]
        if not any(map(self.is_open, slots)):
            return
        options = []
        for at in self.result.added:
            looks = {slot: fit(self.cells[at], slot, self.master) for slot in slots}
            scores = {slot: looks[slot] + _IN_PLACE * self.in_place(at, slot) for slot in slots}
            best = [slot for slot in slots if scores[slot] > max(scores.values()) - _TIE]
            if not self.looks_given(at, max(looks.values())):
                options += [(scores[s], at, s) for s in best if self.may_take(at, s, scores[s])]
        options.sort(key=lambda option: (-option[0], option[1]))
        for score, at, slot in options:
            if at in self.result.added and slot not in self.result.found:
                for other_score, other_at, other in options:
                    if other_score > score - _TIE:
                        self.doubt_tie((at, slot), (other_at, other))
                self.adopt(slot, at)
        self.find_anchors()

    def by_similar_text(self) -> None:
        """Given cells that were edited and lost their metadata."""
        for slot in self.master.cells:
            if slot.role is not Role.ANSWER and slot not in self.result.owner:
                text = squeeze(slot.released)
                options = [(similarity(self.text(at), text), at) for at in self.result.added]
                score, at = max(options, default=(0, 0))
                if score >= _EDITED[slot.role] and not self.may_be_an_answer(at):
                    self.assign(slot, at)
        self.find_anchors()

    def by_position(self) -> None:
        for slot in self.master.answers:
            if slot in self.result.found or not self.is_open(slot):
                continue
            missing = slot not in self.result.owner
            strays = list(self.strays(slot))
            here = [at for at in strays if self.in_place(at, slot)]
            if slot.kind == "code":
                here = here if missing else []  # beside the stub, they run as they stand
            elif not here and missing and len(strays) == len(self.open_written()) == 1:
                here = strays
            if here:
                self.adopt(slot, here[0])
                self.find_anchors()

    def drop_repeats(self) -> None:
        kept = {self.text(at) for at in self.result.owner.values()}
        repeats = {at for at in self.result.added if self.text(at) in kept and self.text(at)}
        self.result.copies |= repeats
        self.result.added -= repeats

    def doubt_missing_answers(self) -> None:
        for slot in self.master.answers:
            if slot in self.result.owner:
                continue
            if self.stamp and slot.id not in self.stamp:
                self.result.doubts.append(f"it was made from a release without {slot.name}")
            elif not slot.is_manual and list(self.strays(slot)):
                self.result.doubts.append(
                    f"{slot.name} is missing, and the answer may be in one of the added cells"
                )

    def doubt_assignment(self) -> None:
        given = {s: at for s, at in self.result.owner.items() if s.role is not Role.ANSWER}
        given = {s: at for s, at in given.items() if s.id != GUARD_ID and self.text(at)}
        known = sum(similarity(self.text(at), squeeze(s.released)) > 0.8 for s, at in given.items())
        strange = len(given) - known + sum(bool(self.text(at)) for at in self.result.added)
        code = [slot for slot in self.master.answers if slot.kind == "code"]
        owned = [(self.cells[self.result.owner[s]], s) for s in code if s in self.result.owner]
        fitting = sum(fit(cell, slot, self.master) >= _CONVINCING for cell, slot in owned)
        if strange > known and 2 * fitting < max(len(code), 1):
            self.result.doubts[:] = [FOREIGN]

    def doubt_tie(self, choice: tuple[int, MasterCell], other: tuple[int, MasterCell]) -> None:
        (at, slot), (other_at, other_slot) = choice, other
        if other_at not in self.result.added or other_slot in self.result.found:
            return
        if at == other_at and slot is not other_slot:
            twins = [each for each in self.result.added if self.text(each) == self.text(at)]
            if len(twins) == 1:
                self.result.doubts.append(f"one cell could answer {slot.name} or {other_slot.name}")
        # In the answer's own place, they run in the student's order.
        differ = self.code(at) != self.code(other_at)
        if slot is other_slot and differ and not self.in_place(at, slot):
            self.result.doubts.append(f"two different cells could be the answer for {slot.name}")

    def may_take(self, at: int, slot: MasterCell, score: float) -> bool:
        if not self.is_open(slot) or not self.code(at):
            return False
        if slot not in self.result.owner:
            return score >= _PLAUSIBLE + _IN_PLACE * self.in_place(at, slot)
        return score >= _CONVINCING and not is_unfinished(as_code(self.cells[at]), slot)

    def looks_given(self, at: int, as_answer: float) -> bool:
        """Whether it is more like an edited copy of a given cell than like any answer."""
        given = (cell for cell in self.master.cells if cell.role is not Role.ANSWER)
        best = max((similarity(self.text(at), squeeze(c.released)) for c in given), default=0)
        return best >= _EDITED[Role.GIVEN] and as_answer < 2 * best

    def may_be_an_answer(self, at: int) -> bool:
        missing = [slot for slot in self.master.answers if slot not in self.result.owner]
        return not self.looks_given(at, 0) and any(self.in_place(at, slot) for slot in missing)

    def strays(self, slot: MasterCell) -> Iterator[int]:
        """Added cells of the kind that could answer `slot`."""
        kept = {self.text(at) for at in self.result.owner.values()}
        for at in sorted(self.result.added):
            cell = self.cells[at]
            is_code = bool(self.code(at)) and (cell.kind == "code" or not is_prose(cell))
            if self.text(at) not in kept and (is_code if slot.kind == "code" else is_prose(cell)):
                kept.add(self.text(at))
                yield at

    def in_place(self, at: int, slot: MasterCell) -> bool:
        after = bisect_left(self.anchored, at)
        low = self.result.anchors[self.anchored[after - 1]].index if after else -1
        above = self.anchored[after : after + 1]
        high = self.result.anchors[above[0]].index if above else len(self.master.cells)
        return low <= slot.index <= high

    def is_open(self, slot: MasterCell) -> bool:
        at = self.result.owner.get(slot)
        return at is None or at in self.result.outdated or is_unfinished(self.source(at), slot)

    def open_written(self) -> list[MasterCell]:
        return [slot for slot in self.master.answers if slot.kind != "code" and self.is_open(slot)]

    def is_as_released(self, at: int, slot: MasterCell) -> bool:
        return at in self.result.outdated or self.text(at) == squeeze(slot.released)

    def assign(self, slot: MasterCell, at: int) -> None:
        self.result.owner[slot] = at
        self.result.added.discard(at)
        self.result.copies.discard(at)

    def adopt(self, slot: MasterCell, at: int) -> None:
        former = self.result.owner.get(slot)
        if former is not None and not self.is_as_released(former, slot):
            self.result.added.add(former)
        self.assign(slot, at)
        self.result.found.add(slot)

    def find_anchors(self) -> None:
        # One bare stub is like another, so it says nothing about where we are.
        owners = {
            at: slot
            for slot, at in self.result.owner.items()
            if self.cells[at].grade_id or not is_untouched(self.source(at), slot) or not slot.cloze
        }
        self.anchored = _longest_run(owners)
        self.result.anchors = {at: owners[at] for at in self.anchored}

    def source(self, at: int) -> str:
        return self.cells[at].source

    def text(self, at: int) -> str:
        return self.texts[at]

    def code(self, at: int) -> str:
        return essence(as_code(self.cells[at]))


def _longest_run(slots: dict[int, MasterCell]) -> list[int]:
    """The most positions whose slots are in the master's order; the earliest, of equals."""
    ends: list[int] = []
    before: dict[int, int | None] = {}
    for at in sorted(slots):
        length = bisect_left(ends, slots[at].index, key=lambda end: slots[end].index)
        if length == len(ends) or slots[ends[length]] is not slots[at]:
            before[at] = ends[length - 1] if length else None
            ends[length : length + 1] = [at]
    run, last = [], ends[-1] if ends else None
    while last is not None:
        run.append(last)
        last = before[last]
    return run[::-1]
