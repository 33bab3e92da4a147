"""How a typical made-up student works: a few slips, other spellings, comments and added cells."""

import random
from typing import Any

from nbcloze.analysis.names import bound_names
from nbcloze.grading.mutants import mutants
from nbcloze.master.blanks import Gap
from nbcloze.master.model import Master, MasterCell

_WRONG, _OTHERWISE = 0.06, 0.10  # of the blanks
_COMMENTED = 0.3  # of the answer cells
_ADDING = 0.3  # of the students
_REMARKS = ("as in the lecture", "this took me a while", "not sure about this", "from the docs")
_LOOKS = ("{}", "print({})", "type({})", "print(type({}))")


def typical_answer(master: Master, slot: MasterCell, chance: random.Random) -> str:
    assert slot.cloze
    choices, own_lines = {}, []
    for gap in slot.cloze.gaps:
        draw = chance.random()
        rights = [known.text for known in gap.known if known.right]
        if draw < _WRONG:
            choices[gap] = chance.choice(wrong_answers(master, slot, gap))
        elif draw < _WRONG + _OTHERWISE and rights:
            choices[gap] = chance.choice(rights)
        elif draw < _WRONG + _OTHERWISE:  # the master knows no other spelling, so a line stands in
            own_lines.append(f"attempt = {chance.randint(1, 5)}")
    code = slot.cloze.fill(choices)
    if not master.is_python or code.lstrip().startswith("%%"):
        return code
    if chance.random() < _COMMENTED:
        own_lines.append(f"# {chance.choice(_REMARKS)} (try {chance.randint(1, 9999)})")
    return "\n".join([*own_lines, code])


def add_cells(master: Master, notebook: dict[str, Any], chance: random.Random) -> None:
    """One or two, anywhere, that look at a variable from above."""
    if not master.is_python or chance.random() >= _ADDING:
        return
    places = [chance.randint(1, len(master.cells)) for _ in range(chance.randint(1, 2))]
    for at in sorted(places, reverse=True):
        above = [cell.solved for cell in master.cells[:at] if cell.kind == "code"]
        names = next((sorted(bound) for each in above[::-1] if (bound := bound_names(each))), [])
        source = chance.choice(_LOOKS).format(chance.choice(names or ["1 + 1"]))
        cell = {"cell_type": "code", "source": source, "id": f"{chance.getrandbits(32):08x}"}
        notebook["cells"].insert(
            at, cell | {"metadata": {}, "outputs": [], "execution_count": None}
        )


def wrong_answers(master: Master, slot: MasterCell, gap: Gap) -> list[str]:
    declared = [known.text for known in gap.known if not known.right]
    return declared or [mutant.text for mutant in mutants(master, slot, gap)] or ["None"]
