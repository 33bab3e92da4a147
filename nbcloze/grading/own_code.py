"""Sorting a student's cell into what is their own, and what stands in the master's way.

Their own are imports, and whatever makes a name that the master has no use for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from nbcloze.analysis.names import bound_names, free_names
from nbcloze.analysis.statements import Statement, statements
from nbcloze.master.model import Master


@dataclass(frozen=True)
class OwnCode:
    """A cell's own statements, by where they go when the master's answer takes its place."""

    before: Sequence[Statement]
    after: Sequence[Statement]

    @property
    def reads(self) -> set[str]:
        return {name for each in (*self.before, *self.after) for name in each.reads}


@lru_cache(maxsize=1024)
def masters_names(master: Master, down_to: int) -> frozenset[str]:
    """The names that the master's cells, down to this index, make for others to read."""
    code = [cell for cell in master.cells if cell.kind == "code"]
    read = frozenset[str]().union(*(free_names(cell.source) for cell in code))
    return read & frozenset().union(*(bound_names(c.solved) for c in code if c.index <= down_to))


def own_code(source: str, wanted: set[str], masters: frozenset[str]) -> OwnCode:
    """`wanted` are the names that the student's other cells read."""
    all_ = statements(source)
    wanted, kept = wanted - masters, set[int]()
    mixed = -1  # the last statement that makes both kinds of name: it needs all that is above it
    for at, statement in reversed([*enumerate(all_)]):
        if statement.is_import or statement.writes & wanted or at < mixed:
            kept.add(at)
            wanted |= statement.reads - masters
            if statement.binds & masters and not statement.is_import:
                mixed = max(mixed, at)
    # What the student made from their answer is made from the master's.
    dropped = (at for at in range(len(all_)) if at not in kept and all_[at].writes & masters)
    answer = next(dropped, len(all_))
    before = [all_[at] for at in sorted(kept) if at < answer]
    return OwnCode(before, [all_[at] for at in sorted(kept) if at > answer])
