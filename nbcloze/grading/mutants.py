"""Plausible wrong answers, made by changing one thing in a gap's solution."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, zip_longest

from nbcloze.analysis.equality import code_key, is_same_code
from nbcloze.analysis.prose import text_key
from nbcloze.analysis.syntax import parse
from nbcloze.analysis.tokens import has_code, without_comments
from nbcloze.files import digest
from nbcloze.grading.mutator import Mutator
from nbcloze.master.blanks import Gap
from nbcloze.master.model import Master, MasterCell

_MOST_A_LINE, _MOST_A_GAP = 10, 30
_SAME = re.compile(r"#\s*SAME:([^#]*)")


@dataclass(frozen=True)
class Mutant:
    """A gap's solution with one change that should make it wrong."""

    text: str  # for the whole gap
    line: int  # in the master's cell
    old: str
    new: str

    @property
    def change(self) -> str:
        return " ".join(f"{self.old} -> {self.new}".split())


def mutants(master: Master, slot: MasterCell, gap: Gap) -> list[Mutant]:
    """Those that the master does not already account for, the same ones on every call."""
    if not master.is_python or not (tree := parse(slot.solved)):
        return []
    # Chosen first, so that declaring one survivor never brings up another.
    chosen = _spread(_all_mutants(master, slot, gap, tree))
    known = {code_key(known.text) for known in gap.known}
    same = _declared_same(slot.source)
    return [
        mutant
        for mutant in chosen
        if code_key(mutant.text) not in known
        and same[mutant.line].isdisjoint((text_key(mutant.change), "*"))
    ]


def source_lines(slot: MasterCell, gap: Gap) -> list[int]:
    """The number in the cell of each line of the gap. Known answers may lie between them."""
    if gap.is_blank:
        return [gap.line]
    below = enumerate(slot.source.split("\n")[gap.line - 1 :], gap.line)
    return [
        next((number for number, text in below if text.strip() == line.strip()), gap.line)
        for line in gap.solution.split("\n")
    ]


def _all_mutants(master: Master, slot: MasterCell, gap: Gap, tree: ast.Module) -> list[Mutant]:
    assert slot.cloze
    source, numbers = slot.solved, source_lines(slot, gap)
    before, _, after = slot.cloze.fill({gap: "\0"}).partition("\0")
    start, end = len(before), len(source) - len(after)
    found: dict[str, Mutant] = {}
    mutator = Mutator(master, slot, tree)
    for node, new in mutator.changes(everywhere=gap.is_blank):
        first, last = mutator.span(node)
        changed = source[:first] + new + source[last:]
        inside = changed.startswith(before) and changed.endswith(after)
        if not inside or first >= end or last <= start or not parse(changed):
            continue
        text = changed[start : len(changed) - len(after)].replace(f"\n{gap.indent or ''}", "\n")
        line = numbers[source.count("\n", start, max(first, start))]
        change = (gap.solution, text) if gap.is_blank else mutator.describe(node, new)
        if text.strip() and not is_same_code(text, gap.solution):
            found.setdefault(code_key(text), Mutant(text, line, *map(without_comments, change)))
    if gap.is_blank and not found:  # it still shows whether any test depends on the blank
        text = "None" if parse(f"{before}None{after}") else "something_else"
        if text != gap.solution:
            return [Mutant(text, gap.line, gap.solution, text)]
    return [*found.values()]


def _spread(found: list[Mutant]) -> list[Mutant]:
    """A limited number, from each line in turn and within a line from each place in turn."""
    shuffled = sorted(found, key=lambda mutant: (mutant.line, digest(mutant.change.encode())))
    lines = [_in_turn(_grouped(line, "old"))[:_MOST_A_LINE] for line in _grouped(shuffled, "line")]
    return _in_turn(lines)[: max(_MOST_A_GAP, len(lines))]


def _grouped(found: list[Mutant], field: str) -> list[list[Mutant]]:
    groups = defaultdict(list)
    for mutant in found:
        groups[getattr(mutant, field)].append(mutant)
    return [*groups.values()]


def _in_turn(groups: list[list[Mutant]]) -> list[Mutant]:
    return [mutant for mutant in chain(*zip_longest(*groups)) if mutant]


def _declared_same(source: str) -> defaultdict[int, set[str]]:
    """What `# SAME:` says of each line of code, beside it or below it."""
    same, above = defaultdict[int, set[str]](set), 0
    for number, line in enumerate(source.split("\n"), 1):
        if has_code(line):
            above = number
        same[above] |= set(map(text_key, _SAME.findall(line)))
    return same
