"""How much a student's cell looks like a cell of the master."""

import re
from functools import lru_cache

from rapidfuzz import fuzz

from nbcloze.analysis.equality import is_same_cell, is_same_code
from nbcloze.analysis.names import bound_names, read_names
from nbcloze.analysis.prose import text_key
from nbcloze.analysis.syntax import parse
from nbcloze.analysis.tokens import has_code, token_text
from nbcloze.master.model import Master, MasterCell
from nbcloze.master.unfilled_blanks import unfilled_lines
from nbcloze.submission.parsing import SubmittedCell

_FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$\n?", re.MULTILINE)
_COMPARED = 5000  # characters


def similarity(one: str, other: str) -> float:
    return fuzz.ratio(one[:_COMPARED], other[:_COMPARED]) / 100 if one and other else 0


def as_code(cell: SubmittedCell) -> str:
    return cell.source if cell.kind == "code" else _FENCE.sub("", cell.source)


def is_prose(cell: SubmittedCell) -> bool:
    code = as_code(cell)
    if cell.kind == "code":
        return bool(code.strip()) and (not has_code(code) or not parse(code))
    return bool(code.strip()) and not bound_names(code)


def is_untouched(source: str, slot: MasterCell) -> bool:
    """Whether an answer holds nothing of the student's."""
    if slot.kind == "code" and not slot.is_manual:
        return not has_code(source) or is_same_code(source, slot.released)
    return not source.strip() or is_same_cell(source, slot.released, slot.kind)


def is_unfinished(source: str, slot: MasterCell) -> bool:
    blanks = slot.kind == "code" and unfilled_lines(source, slot)
    return is_untouched(source, slot) or bool(blanks)


def fit(code: str, slot: MasterCell, master: Master) -> float:
    """Evidence that this is the code for `slot`: up to 1 each for its text and for the names
    that it defines, and a half for the slot's own comments. A total of 1 is convincing."""
    text = max(similarity(token_text(code), token_text(each)) for each in _models(slot))
    names = wanted_names(slot, master)
    defined = len(bound_names(code) & names) / len(names) if names else float(text > 0.9)
    commented = any(comment in code for comment in _own_comments(slot, master))
    return text + defined + (0.5 if commented else 0)


def additions(cell: SubmittedCell, slot: MasterCell) -> str:
    """The lines that the student wrote into a cell of the master."""
    given = {text_key(line) for line in slot.released.split("\n")}
    return "\n".join(line for line in as_code(cell).split("\n") if text_key(line) not in given)


def _models(slot: MasterCell) -> list[str]:
    has_blanks = slot.cloze and any(gap.is_blank for gap in slot.cloze.gaps)
    return [slot.solved, slot.released] if has_blanks else [slot.solved]


@lru_cache(maxsize=1024)
def wanted_names(slot: MasterCell, master: Master) -> frozenset[str]:
    """What the answer defines for the cells below it."""
    later = [cell.source for cell in master.cells[slot.index + 1 :] if cell.kind == "code"]
    defined = bound_names(slot.solved)
    read_later = defined & frozenset().union(*map(read_names, later))
    return read_later or defined


@lru_cache(maxsize=1024)
def _own_comments(slot: MasterCell, master: Master) -> list[str]:
    others = "\n".join(cell.released for cell in master.cells if cell is not slot)
    comments = re.findall(r"#.{12,}", slot.released)
    return [text for text in comments if text not in others and "YOUR CODE HERE" not in text]
