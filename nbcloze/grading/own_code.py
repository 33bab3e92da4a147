"""Picks the statements of a student's cell to keep when the master's answer replaces it.

Those are imports, and statements that make a name which the master does not use.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from nbcloze.analysis.names import bound_names, free_names
from nbcloze.analysis.statements import Statement, statements
from nbcloze.master.model import Master


@dataclass(frozen=True)
class OwnCode:
    """The student's statements that run before and after the master's answer."""

    before: Sequence[Statement]
    after: Sequence[Statement]

    @property
    def reads(self) -> set[str]:
        return {name for each in (*self.before, *self.after) for name in each.reads}


@lru_cache(maxsize=1024)
def masters_names(master: Master, down_to: int) -> frozenset[str]:
    """The names that the master's cells, down to this index, make for others to read.

    One that only its solutions know is not among them: students may use it as they please.
    """
    code = [cell for cell in master.cells if cell.kind == "code"]
    made = frozenset[str]().union(*(bound_names(c.solved) for c in code if c.index <= down_to))
    read = frozenset[str]().union(*(free_names(cell.source) for cell in code))
    tested = frozenset[str]().union(*(free_names(test.source) for test in master.tests))
    prose = " ".join(cell.released for cell in master.cells if cell.kind != "code")
    shown = " ".join([*(cell.released for cell in code), *re.findall(r"`[^`]+`", prose)])
    return made & read & (tested | set(re.findall(r"\w+", shown)))


def own_code(source: str, wanted: set[str], masters: frozenset[str]) -> OwnCode:
    """`wanted` are the names that the student's other cells read."""
    in_cell = statements(source)
    wanted, kept = wanted - masters, set[int]()
    mixed = -1  # the last statement that makes both kinds of name: it needs all that is above it
    for at, statement in reversed([*enumerate(in_cell)]):
        if statement.is_import or statement.writes & wanted or at < mixed:
            kept.add(at)
            wanted |= statement.reads - masters
            if statement.binds & masters and not statement.is_import:
                mixed = max(mixed, at)
    # What the student made from their answer is made from the master's.
    dropped = (at for at in range(len(in_cell)) if at not in kept and in_cell[at].writes & masters)
    answer = next(dropped, len(in_cell))
    before = [in_cell[at] for at in sorted(kept) if at < answer]
    return OwnCode(before, [in_cell[at] for at in sorted(kept) if at > answer])
