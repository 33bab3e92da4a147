"""`nbcloze simulate`: a made-up class, for demos, rehearsals and benchmarks."""

import csv
import io
import json
import random
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

from nbcloze.commands.simulated_damage import CELL_DAMAGE, FILE_DAMAGE
from nbcloze.course.assignment import Assignment
from nbcloze.course.output_paths import check_target
from nbcloze.errors import NbclozeError
from nbcloze.files import copy_into, replacing, write_whole
from nbcloze.grading.mutants import mutants
from nbcloze.master.blanks import Gap
from nbcloze.master.model import Master, MasterCell

_ANSWERING = ("right", "different", "wrong", "half", "untouched")
KINDS = (*_ANSWERING, *CELL_DAMAGE, *FILE_DAMAGE)
_DEFAULT = (*_ANSWERING, "wrong", "colab", "copied", "wrong", "stripped", "crash", "truncated")
_DEFAULT_TOO = ("right", "wrong", "retyped", "renamed", "different", "moved", "wrong", "edited")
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
    for number, kind in zip(range(1, students + 1), cycle(kinds or (*_DEFAULT, *_DEFAULT_TOO))):
        chance = random.Random(f"{seed} {number}")
        files: dict[str, bytes] = {}
        for master in assignment.masters:
            notebook = _answered(master, kind, chance, f"Made-up student {number}")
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
        # Signed, so that no two students hand in the same program.
        code = slot.cloze.fill(choices) + (f"\n# {signature}" if master.is_python else "")
        notebook["cells"][slot.index]["source"] = code if slot.kind == "code" else _WRITTEN
    return notebook


def _choices(master: Master, kind: str, chance: random.Random) -> dict[Gap, str]:
    jobs = [slot for slot in master.answers if slot.kind == "code" and slot.cloze]
    gaps = [(slot, gap) for slot in jobs if slot.cloze for gap in slot.cloze.gaps]
    if kind == "different":
        rights = {gap: [known.text for known in gap.known if known.right] for _, gap in gaps}
        return {gap: chance.choice(texts) for gap, texts in rights.items() if texts}
    if kind == "wrong" and gaps:
        slot, gap = chance.choice(gaps)
        return {gap: chance.choice(_wrong_answers(master, slot, gap))}
    return {}


def _wrong_answers(master: Master, slot: MasterCell, gap: Gap) -> list[str]:
    declared = [known.text for known in gap.known if not known.right]
    return declared or [mutant.text for mutant in mutants(master, slot, gap)] or ["None"]
