"""What rebuilding a notebook put right, for the student and staff to be told."""

from collections import defaultdict
from collections.abc import Iterator

from nbcloze.analysis.equality import is_same_cell
from nbcloze.master.model import GUARD_ID, Master, MasterCell, Role
from nbcloze.results import Repair, RepairKind
from nbcloze.submission.pairing import Matching
from nbcloze.submission.parsing import ParsedNotebook
from nbcloze.submission.placing import Placing

_CHANGED_BACK = {
    "code": RepairKind.MADE_CODE,
    "markdown": RepairKind.MADE_MARKDOWN,
    "raw": RepairKind.MADE_RAW,
}


def repairs_for(
    master: Master, notebook: ParsedNotebook, matching: Matching, placing: Placing
) -> Iterator[Repair]:
    cells: dict[RepairKind, list[str]] = defaultdict(list)
    for slot in master.cells:
        if kind := _problem(slot, notebook, matching):
            cells[kind].append(slot.name)
    for kind, names in cells.items():
        yield Repair(kind, tuple(names))
    if matching.copies:
        yield Repair(RepairKind.COPIES_LEFT_OUT, (str(len(matching.copies)),))
    twice = {notebook.cells[at].grade_id for at in matching.added}
    for slot in master.answers:
        if slot.grade_id in twice:
            yield Repair(RepairKind.SEVERAL_VERSIONS, (slot.name,))
    for slot in master.answers:
        if set(placing.before[slot]) - matching.drafts.keys():
            yield Repair(RepairKind.CELLS_LIFTED, (slot.name,))


def _problem(slot: MasterCell, notebook: ParsedNotebook, matching: Matching) -> RepairKind | None:
    at = matching.owner.get(slot)
    if at is None:
        # nbgrader's releases have no manifest, so a given cell may just be newer than the work.
        maybe_newer = matching.by_nbgrader and slot.role is not Role.ANSWER
        unimportant = slot.id == GUARD_ID or not slot.released.strip()
        is_excused = slot in matching.never_had or maybe_newer or unimportant
        return None if is_excused else RepairKind.PUT_BACK
    cell = notebook.cells[at]
    if notebook.manifest and slot.id not in notebook.manifest and cell.grade_id:
        return None  # the master has given the cell another id
    if slot in matching.found:
        return RepairKind.FOUND_ELSEWHERE
    if at in matching.outdated:
        return None
    if slot.role is Role.ANSWER and cell.kind != slot.kind:
        return _CHANGED_BACK[slot.kind]
    is_read_only = slot.role in (Role.GIVEN, Role.TEST)
    if is_read_only and not is_same_cell(cell.source, slot.released, slot.kind):
        return RepairKind.RESTORED
    if cell.was_added_to:
        return RepairKind.ADDITIONS_SPLIT
    if slot.grade_id and not cell.grade_id:
        return RepairKind.UNLABELLED
    if at not in matching.anchors and slot.role is not Role.FREE:
        return RepairKind.MOVED_BACK
    return None
