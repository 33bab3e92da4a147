"""Which points depend on cells that were added to the master after a student got their copy."""

from nbcloze.analysis.names import bound_names, needed_names
from nbcloze.master.model import Master, MasterCell, Role
from nbcloze.submission.rebuilding import RebuiltNotebook


def added_questions(master: Master, work: RebuiltNotebook) -> dict[MasterCell, MasterCell]:
    """For each cell whose points the student had no chance at, the added cell that is the cause."""
    causes = {slot: slot for slot in work.never_had if slot.is_manual}
    for question in master.questions:
        if added := [slot for slot in question.answers if slot in work.never_had]:
            causes |= dict.fromkeys(question.tests, added[0])
    return _later_tests(work) | causes if work.never_had else {}


def _later_tests(work: RebuiltNotebook) -> dict[MasterCell, MasterCell]:
    """The tests that need a name which an added answer sets, directly or through other cells."""
    causes = {}
    origins: dict[str, MasterCell] = {}
    for cell in work.cells:
        slot = cell.slot
        if cell.kind != "code":
            continue
        if slot and slot.role is Role.ANSWER and slot in work.never_had:
            origins |= dict.fromkeys(bound_names(slot.solved), slot)
            continue
        test = slot if slot and slot.role is Role.TEST else None
        source = test.source if test else cell.source
        if needed := needed_names(source) & origins.keys():
            origin = origins[min(needed)]
            origins |= dict.fromkeys(bound_names(source), origin)
            if test:
                causes[test] = origin
        else:
            origins = {
                name: each for name, each in origins.items() if name not in bound_names(source)
            }
    return causes
