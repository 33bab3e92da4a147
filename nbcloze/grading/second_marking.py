"""The versions of a notebook in which a question that lost points is marked again.

The question's own answers stay as the student wrote them, so no version earns what they did not.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from nbcloze.analysis.names import bound_names, free_names
from nbcloze.analysis.statements import Statement, statements
from nbcloze.grading.own_code import masters_names, own_code
from nbcloze.master.model import Master, MasterCell, Question, Role
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook


@dataclass(frozen=True)
class Version:
    """A variant of the student's notebook, in which a question is marked again."""

    cells: Sequence[RebuiltCell]
    alone: bool = False  # it holds the master's answers, or lacks cells of the student's
    settles_holds: bool = False  # it shows which tests an obstacle that it meets really reaches


def as_written(work: RebuiltNotebook, obstructed: Collection[int]) -> Iterator[Version]:
    """For every master: the student's code alone, with what the grader passed over."""
    yield Version(work.cells)
    cells = work.with_repeats or work.cells
    yield Version([replace(c, skipped=False) if _is_answer(c) else c for c in cells])
    if obstructed:  # for the student, what followed an obstacle in its cell did run
        pieces = (_one_by_one(c) if at in obstructed else [c] for at, c in enumerate(work.cells))
        yield Version([cell for each in pieces for cell in each], settles_holds=True)


def with_earlier_work_put_right(
    master: Master, work: RebuiltNotebook, question: Question, lost: Sequence[Question]
) -> Iterator[Version]:
    """For a master with parts: from the least change to the most. `lost` are earlier questions."""
    part = question.answers[-1].part
    slips = {slot for each in lost for slot in each.answers}
    # A slip can pass its own test. But then a later test in its part may be what catches it.
    last_slip = max((slot.index for slot in slips), default=-1)

    def is_earlier(slot: MasterCell) -> bool:
        if slot.kind != "code" or slot.index >= question.tests[0].index:
            return False
        if slot in question.answers and not slot.is_manual:
            return False
        is_in_earlier_part = part is not None and (slot.part is None or slot.part < part)
        return is_in_earlier_part or slot.index <= last_slip

    earlier = set(filter(is_earlier, master.answers))
    places = {cell.slot: at for at, cell in enumerate(work.cells)}
    start = _start_of(question, work.cells, places)
    end = places[question.tests[-1]] + 1
    corrector = _Corrector(master, work, question)
    if slips:  # not cut short, so that one run can serve the later questions too
        yield corrector.version(work.cells, slips, pruned_above=0)
    yield corrector.version(work.cells[:end], earlier, pruned_above=start)
    yield corrector.version(work.cells[:end], earlier, pruned_above=end)
    yield corrector.bare(work.cells[:end], earlier)


class _Corrector:
    def __init__(self, master: Master, work: RebuiltNotebook, question: Question) -> None:
        self._master, self._work, self._question = master, work, question

    def version(
        self, cells: Sequence[RebuiltCell], replaced: Collection[MasterCell], *, pruned_above: int
    ) -> Version:
        """Of replaced answers, and of scratch cells above a place, only the own code stays."""
        pruned = {
            at
            for at, cell in enumerate(cells)
            if _is_replaced(cell, replaced) or (at < pruned_above and _is_scratch(cell))
        }
        whole = [c for at, c in enumerate(cells) if at not in pruned and _is_own_code(c)]
        wanted = {name for cell in whole for name in free_names(cell.source)}
        indexes = _slot_indexes(cells)
        result: list[RebuiltCell] = []
        for at, cell in reversed([*enumerate(cells)]):
            if at not in pruned:
                result.append(cell)
                continue
            source = "" if cell.skipped else cell.source
            reserved = masters_names(self._master, indexes[at])
            own = own_code(source, wanted, reserved)
            wanted |= own.reads
            masters = _masters_version(cell)
            # The master's answer may use one of the student's names for a purpose of its own.
            again = [each for each in own.before if _is_overwritten(each, masters, wanted)]
            again = [each for each in again if not each.binds & reserved]
            after = _as_cells([*again, *own.after], cell)
            result += reversed([*_as_cells(own.before, cell), *masters, *after])
        return Version(self._with_later_definitions(result[::-1], wanted), alone=True)

    def bare(self, cells: Sequence[RebuiltCell], replaced: Collection[MasterCell]) -> Version:
        """With none of the student's own code, in case that is what is in the way."""
        result = []
        for cell in cells:
            is_out = _is_replaced(cell, replaced) or _is_scratch(cell)
            result += _masters_version(cell) if is_out else [cell]
        return Version(result, alone=True)

    def _with_later_definitions(
        self, cells: list[RebuiltCell], wanted: set[str]
    ) -> list[RebuiltCell]:
        """An import or function may stand below the answer that uses it, and have run first."""
        at = next(at for at, c in enumerate(cells) if c.slot is self._question.answers[0])
        end = next(at for at, c in enumerate(cells) if c.slot is self._question.tests[0])
        masters = {
            name for c in self._master.cells if c.kind == "code" for name in bound_names(c.solved)
        }
        missing, bound = set[str](), set[str]()
        for cell in (cell for cell in cells[:end] if cell.kind == "code"):
            missing |= free_names(cell.source) & wanted - bound
            bound |= bound_names(cell.source)
        later = [
            each
            for cell in self._work.cells
            if _is_own_code(cell)
            for each in statements(cell.source)
        ]
        imports = [each for each in later if each.is_import and each.binds & missing]
        functions = [
            each for each in later if each.is_definition and each.binds & missing - masters
        ]
        beside = cells[at]
        return [
            *_as_cells(imports, beside),
            *cells[:at],
            *_as_cells(functions, beside),
            *cells[at:],
        ]


def _start_of(
    question: Question, cells: Sequence[RebuiltCell], places: dict[MasterCell | None, int]
) -> int:
    """Where the cells that the student added for this question begin."""
    start = places[question.answers[0]]
    while start and not cells[start - 1].slot:
        start -= 1
    return start


def _slot_indexes(cells: Sequence[RebuiltCell]) -> list[int]:
    """For each cell, the index in the master of the nearest slot at or above it."""
    indexes = [-1]
    for cell in cells:
        indexes.append(cell.slot.index if cell.slot else indexes[-1])
    return indexes[1:]


def _is_answer(cell: RebuiltCell) -> bool:
    return cell.slot is not None and cell.slot.role is Role.ANSWER


def _is_replaced(cell: RebuiltCell, replaced: Collection[MasterCell]) -> bool:
    return cell.kind == "code" and (cell.slot or cell.continues) in replaced


def _is_scratch(cell: RebuiltCell) -> bool:
    return _is_own_code(cell) and not _is_answer(cell) and not cell.continues


def _is_own_code(cell: RebuiltCell) -> bool:
    return cell.kind == "code" and cell.by_student


def _masters_version(cell: RebuiltCell) -> list[RebuiltCell]:
    slot = cell.slot
    return [RebuiltCell(slot.kind, slot.solved, slot.part, slot)] if slot else []


def _is_overwritten(statement: Statement, masters: Sequence[RebuiltCell], wanted: set[str]) -> bool:
    return any(statement.binds & wanted & bound_names(cell.source) for cell in masters)


def _as_cells(own: Sequence[Statement], beside: RebuiltCell) -> list[RebuiltCell]:
    """One each, so that an error in one costs no other."""
    return [RebuiltCell("code", each.source, beside.part) for each in own]


def _one_by_one(cell: RebuiltCell) -> list[RebuiltCell]:
    if not _is_own_code(cell):
        return [cell]
    return [replace(cell, source=each.source) for each in statements(cell.source)] or [cell]
