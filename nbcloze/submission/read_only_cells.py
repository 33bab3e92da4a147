"""Moves the statements that a student added to a read-only cell into cells of their own."""

from collections.abc import Sequence
from dataclasses import replace

from nbcloze.analysis.equality import code_key, is_same_code
from nbcloze.analysis.statements import Statement, statements
from nbcloze.master.model import Master, MasterCell, Role
from nbcloze.submission.pairing import Matching
from nbcloze.submission.parsing import ParsedNotebook, SubmittedCell
from nbcloze.submission.similarity import similarity

_EDITED = 0.6  # a statement this much like one that is gone is a changed version of it


def split_additions(master: Master, notebook: ParsedNotebook, matching: Matching) -> ParsedNotebook:
    hosts = {
        at: slot
        for slot, at in matching.owner.items()
        if slot.role in (Role.GIVEN, Role.TEST) and at not in matching.outdated
    }
    cells = []
    for at, cell in enumerate(notebook.cells):
        slot = hosts.get(at)
        if slot and master.is_python and _is_edited_code(cell, slot):
            cells += _split(cell, slot)
        else:
            cells.append(cell)
    return replace(notebook, cells=tuple(cells))


def _is_edited_code(cell: SubmittedCell, slot: MasterCell) -> bool:
    return slot.kind == cell.kind == "code" and not is_same_code(cell.source, slot.released)


def _split(cell: SubmittedCell, slot: MasterCell) -> list[SubmittedCell]:
    given = {code_key(each.source): each for each in statements(slot.released)}
    theirs = statements(cell.source)
    present = {code_key(each.source) for each in theirs}
    gone = [statement for code, statement in given.items() if code not in present]
    above, kept, below = [], list[Statement](), []
    unreplaced = list(gone)
    for statement in theirs:
        if code_key(statement.source) in given:
            kept.append(statement)
        elif replaced := next((each for each in unreplaced if _is_version(statement, each)), None):
            unreplaced.remove(replaced)
            kept.append(statement)
        elif kept or not given:
            below.append(statement)
        else:
            above.append(statement)
    if not kept and slot.role is Role.TEST:  # scratch work must not get in ahead of a test
        above, below = [], [*above, *below]
    if not above and not below:
        return [cell]
    host = replace(cell, source=cell.source if gone else slot.released, was_added_to=True)
    return [*_as_cell(above, cell), host, *_as_cell(below, cell)]


def _is_version(statement: Statement, gone: Statement) -> bool:
    if statement.is_import:  # one more name in an import is an addition
        return False
    if statement.binds:
        return bool(statement.binds & gone.binds)
    return similarity(statement.source, gone.source) >= _EDITED


def _as_cell(added: Sequence[Statement], host: SubmittedCell) -> list[SubmittedCell]:
    source = "\n".join(each.source for each in added)
    return [SubmittedCell("code", source, saved=host.saved, is_addition=True)] if added else []
