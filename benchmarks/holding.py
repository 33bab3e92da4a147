"""How often a damaged notebook is held for staff, and how often it is silently misread.

    python benchmarks/holding.py [NOTEBOOKS]

Each trial makes up a student's work (right, wrong, half done or untouched, with cells of their
own), damages it up to six times, and compares the rebuilt program with that of the intact work.
"""

import copy
import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any

from nbcloze.analysis.equality import code_key
from nbcloze.analysis.names import bound_names, read_names
from nbcloze.analysis.tokens import without_comments
from nbcloze.course.assignment import Assignment
from nbcloze.course.folder import Course
from nbcloze.master.model import GUARD_ID, Master, MasterCell, Role
from nbcloze.submission.parsing import parse_notebook
from nbcloze.submission.rebuilding import RebuiltNotebook, rebuild

# A cell also carries "slot": the master's cell that it truly is. The grader never reads that key.
Cell = dict[str, Any]
Cells = list[Cell]


def new_cell(kind: str, source: str) -> Cell:
    return {"cell_type": kind, "source": source, "metadata": {}, "slot": None}


def make_work(master: Master, chance: Random) -> Cells:
    cells: Cells = []
    effort = chance.choice([0.3, 0.7, 0.9, 1])
    for slot in master.cells:
        cell = {**copy.deepcopy(slot.node), "slot": slot}
        before, after = [], []
        if slot.role is Role.ANSWER:
            cell["source"] = slot.solved if chance.random() < effort else flawed(slot, chance)
            luck, names = chance.random(), sorted(bound_names(slot.solved))
            if slot.kind != "code":
                written = f"I would say {slot.grade_id} depends on the data, as we saw."
                cell["source"] = written if luck < effort else slot.released
            elif luck < 0.05 and cell["source"] != slot.released:
                before = [new_cell("code", f"def helper_{slot.index}():\n    return {slot.index}")]
                cell["source"] = f"helper_{slot.index}()\n{cell['source']}"
            elif luck < 0.1 and names:
                after = [new_cell("code", f"print({names[0]})")]
            elif luck < 0.13:
                after = [new_cell("markdown", f"Note to self: ask about step {slot.index}.")]
        elif slot.role is Role.FREE and slot.kind == "code" and slot.id != GUARD_ID:
            above = [each for each in master.answers if each.index < slot.index and each.cloze]
            if above and above[-1].kind == "code" and chance.random() < 0.1:
                experiment = re.sub(r"\b\d+\b", "7", above[-1].solved, count=1)
                experiment += f"\nprint('experiment', {slot.index})"
                if chance.random() < 0.7:
                    cell["source"] += f"\n{experiment}"
                else:
                    after = [new_cell("code", experiment)]
        cells += [*before, cell, *after]
    return cells


def flawed(slot: MasterCell, chance: Random) -> str:
    if not slot.cloze or chance.random() < 0.3:
        return slot.released
    gap = chance.choice(slot.cloze.gaps)
    mistakes = [known.text for known in gap.known if not known.right]
    mistakes += ["___"] if gap.is_blank else [re.sub(r"\b\d+\b|\bsum\b", "max", gap.solution)]
    return slot.cloze.fill({gap: chance.choice(mistakes)})


def pick(cells: Cells, chance: Random, *roles: Role) -> int:
    """The place of one of the master's cells; an answer as often as not."""
    roles = roles or chance.choice([(Role.ANSWER,), tuple(Role)])
    places = [at for at, cell in enumerate(cells) if cell["slot"] and cell["slot"].role in roles]
    # Where a student's own experiment stands is part of their program.
    return chance.choice([at for at in places if not is_experiment(cells[at])] or [-1])


def is_experiment(cell: Cell) -> bool:
    return cell["slot"].role is Role.FREE and cell["source"] != cell["slot"].released


def near_or_anywhere(cells: Cells, at: int, chance: Random) -> int:
    return max(0, chance.choice([at, at + 1, at + 1, at + 2, chance.randint(0, len(cells))]))


def copy_cell(cells: Cells, chance: Random) -> None:
    at = pick(cells, chance)
    twin = cells[at] | {"id": f"copy-{len(cells)}"}
    if chance.random() < 0.5:  # the work goes into one of the two
        chance.choice([twin, cells[at]])["source"] = twin["slot"].released
    cells.insert(near_or_anywhere(cells, at, chance), twin)


def move_cell(cells: Cells, chance: Random) -> None:
    at = pick(cells, chance)
    cell = cells.pop(at)
    cells.insert(near_or_anywhere(cells, at - 1, chance), cell)


def retype_cell(cells: Cells, chance: Random) -> None:
    at = pick(cells, chance)
    old = cells[at]
    new = new_cell(old["cell_type"], old["source"]) | {"slot": old["slot"]}
    if old["cell_type"] == "code" and chance.random() < 0.5:
        new["source"] = without_comments(old["source"])
    cells[at : at + 1] = chance.choice([[new], [old | {"source": old["slot"].released}, new]])


def change_type(cells: Cells, chance: Random) -> None:
    cell = cells[pick(cells, chance)]
    cell["cell_type"] = (
        "markdown" if cell["slot"].kind == "code" else chance.choice(["code", "raw"])
    )


def delete_cells(cells: Cells, chance: Random) -> None:
    for _ in range(chance.choice([1, 1, 3, 10])):
        if (at := pick(cells, chance, Role.TEST, Role.GIVEN, Role.FREE)) >= 0:
            del cells[at]


def strip_metadata(cells: Cells, chance: Random) -> None:
    with_ids = chance.random() < 0.7
    for cell in cells if chance.random() < 0.5 else [cells[pick(cells, chance)]]:
        cell["metadata"] = {}
        if with_ids:
            cell.pop("id", None)


DAMAGE: Sequence[Callable[[Cells, Random], None]] = (
    copy_cell,
    move_cell,
    retype_cell,
    change_type,
    delete_cells,
    strip_metadata,
)


def damaged(cells: Cells, chance: Random) -> Cells:
    cells = [dict(cell) for cell in cells]
    for damage in chance.choices(DAMAGE, k=chance.randint(1, 6)):
        damage(cells, chance)
    return cells


def as_file(cells: Cells) -> bytes:
    return json.dumps({"cells": [cell | {"slot": None} for cell in cells]}).encode()


def meaning(work: RebuiltNotebook) -> list[object]:
    """What decides the marks: each of the master's cells, and which code set the names it reads."""
    setters: dict[str, str] = {}
    facts: list[object] = []
    for cell in work.cells:
        slot = cell.slot
        if cell.kind == "code":
            code = slot.source if slot and slot.role is Role.TEST else cell.source
            if slot and slot.role is not Role.FREE:
                inputs = {name: setters.get(name) for name in read_names(code)}
                facts.append((slot.name, code_key(code), inputs))
            setters |= dict.fromkeys(bound_names(code), code_key(code))
    return facts


def trial(master: Master, seed: int) -> str:
    """One of "same", "held", "different" and "lost"."""
    chance = Random(seed)
    cells = make_work(master, chance)
    intact = rebuild(master, parse_notebook(as_file(cells)))
    rebuilt = rebuild(master, parse_notebook(as_file(damaged(cells, chance))))
    kept = {code_key(cell.source) for cell in rebuilt.cells}
    kept |= {code_key(slot.released) for slot in master.cells}
    if any(code_key(cell["source"]) not in kept for cell in cells):
        return "lost"
    if rebuilt.holds:
        return "held"
    # Staff mark a written answer wherever it stands, provided that they are asked to.
    if any(
        rebuilt.is_unanswered(s) > intact.is_unanswered(s) for s in master.answers if s.is_manual
    ):
        return "different"
    return "same" if meaning(rebuilt) == meaning(intact) else "different"


def main(notebooks: int = 4000) -> int:
    course = Course.open(Path(__file__).parent)
    masters = [m for name in course.assignment_names() for m in Assignment(course, name).masters]
    counts = Counter(trial(masters[seed % len(masters)], seed) for seed in range(notebooks))
    print(f"Of {notebooks} damaged notebooks:")
    for outcome, words in {
        "same": "were rebuilt into the intact program",
        "held": "were held for staff",
        "different": "were silently different",
        "lost": "lost some of the student's work",
    }.items():
        print(f"{counts[outcome]:6} ({counts[outcome] / notebooks:6.2%}) {words}")
    return counts["different"] + counts["lost"]


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
