"""Where the cells that a student added go among the master's.

Each stays below the cell above it, unless an answer needs it higher up.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from nbcloze.analysis.names import bound_names, needed_names
from nbcloze.master.model import Master, MasterCell, Role
from nbcloze.results import Hold, HoldKind
from nbcloze.submission.pairing import Matching
from nbcloze.submission.parsing import ParsedNotebook
from nbcloze.submission.similarity import as_code


@dataclass
class Placing:
    """The positions in the submission of the cells to put around each of the master's."""

    before: dict[MasterCell, list[int]] = field(default_factory=lambda: defaultdict(list))
    after: dict[MasterCell | None, list[int]] = field(default_factory=lambda: defaultdict(list))
    doubts: list[Hold] = field(default_factory=list)


def place(master: Master, notebook: ParsedNotebook, matching: Matching) -> Placing:
    home: dict[int, MasterCell | None] = {}
    anchor = None
    for at in range(len(notebook.cells)):
        anchor = matching.anchors.get(at, anchor)
        if at in matching.added and at not in matching.drafts:
            home[at] = anchor
    running = [at for at in home if notebook.cells[at].kind == "code"]
    code = {at: notebook.cells[at].source for at in running if at not in matching.echoes}

    placing, defined = Placing(), set[str]()
    for slot in master.cells:
        if not code:  # every added cell has its place
            break
        source = _code_of(slot, notebook, matching)
        below = [at for at in code if (above := home[at]) and above.index >= slot.index]
        for at in sorted(code.keys() - below):
            bound = bound_names(code.pop(at))
            placing.doubts += _contested(bound & defined, home[at], master, matching)
            defined |= bound
        needed = needed_names(source) - defined if slot.role is Role.ANSWER else frozenset()
        for at in _nearest_first(below, matching.owner.get(slot, 0)):
            if not needed:
                break
            bound = bound_names(code[at])
            missing = needed_names(code[at]) - defined
            if bound & needed and missing.isdisjoint(bound_names(source)):
                needed = (needed - bound) | missing
                defined |= bound
                placing.before[slot] = sorted([at, *placing.before[slot]])
                del code[at], home[at]
        defined |= bound_names(source)
        is_answered = slot.role is Role.ANSWER and slot in matching.owner
        if is_answered and slot not in matching.anchors.values():
            # The rest of an answer that was split in two comes along with its first half.
            rest = matching.owner[slot] + 1
            if rest in code and bound_names(code[rest]) & (bound_names(slot.solved) - defined):
                home[rest] = slot
    for at, above in home.items():
        placing.after[above].append(at)
    for at, slot in sorted(matching.drafts.items()):
        placing.before[slot].append(at)
    return placing


def _code_of(slot: MasterCell, notebook: ParsedNotebook, matching: Matching) -> str:
    if slot.kind != "code":
        return ""
    theirs = slot.role in (Role.ANSWER, Role.FREE) and slot in matching.owner
    return as_code(notebook.cells[matching.owner[slot]]) if theirs else slot.released


def _nearest_first(places: list[int], own: int) -> list[int]:
    """Those above the answer, going up, and then those below it."""
    return sorted(places, key=lambda at: (at > own, abs(at - own)))


def _contested(
    changed: frozenset[str], home: MasterCell | None, master: Master, matching: Matching
) -> Iterator[Hold]:
    """A cell that is gone from its place may have stood above the student's, or below it."""
    anchored = set(matching.anchors.values())
    for slot in master.cells[home.index + 1 if home else 0 :]:
        if slot in anchored:
            return
        is_read_only_code = slot.kind == "code" and slot.role in (Role.TEST, Role.GIVEN)
        if is_read_only_code and (names := changed & needed_names(slot.source)):
            yield Hold(HoldKind.TWO_PLACES, (min(names), slot.name))
