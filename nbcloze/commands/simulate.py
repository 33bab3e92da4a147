"""`nbcloze simulate`: a made-up class, for demos, rehearsals and benchmarks."""

import csv
import io
import json
import random
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle, repeat
from pathlib import Path
from typing import Any

from nbcloze.commands.simulated_damage import CELL_DAMAGE, FILE_DAMAGE
from nbcloze.commands.simulated_habits import add_cells, typical_answer, wrong_answers
from nbcloze.course.assignment import Assignment
from nbcloze.course.output_paths import check_target
from nbcloze.errors import NbclozeError
from nbcloze.files import copy_into, replacing, write_whole
from nbcloze.master.blanks import Gap
from nbcloze.master.model import Master

_ANSWERING = ("right", "different", "wrong", "half", "untouched", "unlike")
KINDS = ("typical", *_ANSWERING, *CELL_DAMAGE, *FILE_DAMAGE)
# A class starts with these, so that even a small one shows what can happen. The rest are typical.
_TOUR = (
    "right", "different", "wrong", "half", "untouched", "wrong", "colab", "copied", "wrong",
    "stripped", "crash", "truncated", "right", "wrong", "retyped", "renamed", "different", "moved",
    "wrong", "edited",
)  # fmt: skip
_WRITTEN = "This is a made-up answer, for staff to practise marking."


@dataclass(frozen=True)
class MadeUp:
    """One made-up student, and the files that they hand in."""

    number: int
    kind: str
    files: dict[str, bytes]

    @property
    def id(self) -> str:
        return f"demo-{self.number:03}-{self.kind}"


def make_class(
    assignment: Assignment, students: int, kinds: Sequence[str] = (), seed: int = 0
) -> Iterator[MadeUp]:
    """The kinds are taken in turn. Damage is done to work that is otherwise right."""
    if unknown := set(kinds) - set(KINDS):
        raise NbclozeError(f"There is no kind {unknown.pop()!r}. Choose from {', '.join(KINDS)}.")
    in_turn = cycle(kinds) if kinds else chain(_TOUR, repeat("typical"))
    for number, kind in zip(range(1, students + 1), in_turn, strict=False):
        chance = random.Random(f"{seed} {number}")
        files: dict[str, bytes] = {}
        for master in assignment.masters:
            notebook = _answered(master, kind, chance, f"Made-up student {number}")
            if kind == "typical":
                add_cells(master, notebook, chance)
            if kind in CELL_DAMAGE and master.answers:
                CELL_DAMAGE[kind](notebook, chance)
            name, content = f"{master.name}.ipynb", json.dumps(notebook, indent=1).encode()
            files.update(
                [FILE_DAMAGE[kind](name, content) if kind in FILE_DAMAGE else (name, content)]
            )
        yield MadeUp(number, kind, files)


def submit(assignment: Assignment, student: MadeUp) -> None:
    given = {n: f.content for n, f in assignment.files.items() if n in assignment.editable}
    with replacing(assignment.folder("submitted", student.id)) as folder:
        copy_into(folder, {**given, **student.files})


def write_download(assignment: Assignment, class_: Iterator[MadeUp], to: Path) -> Path:
    """A zip as Canvas gives it. Returns the path of the gradebook written beside it."""
    check_target(assignment.course, to, option="--download")
    roster = to.with_name(f"{to.stem}-roster.csv")
    check_target(assignment.course, roster, option="--download")
    rows = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", assignment.name]]
    content, text = io.BytesIO(), io.StringIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for each in class_:
            user = 40_000 + each.number
            rows.append(
                [f"{each.kind.title()} {each.number}, Demo", f"{user}", "", each.id, "1", ""]
            )
            for number, (name, data) in enumerate(each.files.items()):
                archive.writestr(f"{each.kind}demo_{user}_{user * 100 + number}_{name}", data)
    rows.append(["Absent, Demo", "40000", "", "demo-000-absent", "1", ""])
    csv.writer(text).writerows(rows)
    write_whole(to, content.getvalue())
    write_whole(roster, text.getvalue())
    return roster


def _answered(master: Master, kind: str, chance: random.Random, signature: str) -> dict[str, Any]:
    notebook: dict[str, Any] = json.loads(json.dumps(master.release))
    count = {"untouched": 0, "half": len(master.answers) // 2}.get(kind, len(master.answers))
    choices = _choices(master, kind, chance)
    for slot in master.answers[:count]:
        assert slot.cloze
        code = slot.cloze.fill(choices)
        if slot.kind != "code":
            code = _WRITTEN
        elif kind == "typical":
            code = typical_answer(master, slot, chance)
        elif master.is_python:
            is_unlike = kind == "unlike" and not code.lstrip().startswith("%%")
            code = f"student = {signature!r}\n{code}" if is_unlike else f"{code}\n# {signature}"
        notebook["cells"][slot.index]["source"] = code
    return notebook


def _choices(master: Master, kind: str, chance: random.Random) -> dict[Gap, str]:
    jobs = [slot for slot in master.answers if slot.kind == "code" and slot.cloze]
    gaps = [(slot, gap) for slot in jobs if slot.cloze for gap in slot.cloze.gaps]
    if kind == "different":
        rights = {gap: [known.text for known in gap.known if known.right] for _, gap in gaps}
        return {gap: chance.choice(texts) for gap, texts in rights.items() if texts}
    if kind == "wrong" and gaps:
        slot, gap = chance.choice(gaps)
        return {gap: chance.choice(wrong_answers(master, slot, gap))}
    return {}
