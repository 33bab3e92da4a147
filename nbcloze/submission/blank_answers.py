"""Reading back what a student typed into each gap."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from nbcloze.analysis.equality import is_same_code
from nbcloze.analysis.tokens import without_comments
from nbcloze.master.blanks import Cloze, Gap, KnownAnswer, Line
from nbcloze.master.model import Master, MasterCell
from nbcloze.submission.rebuilding import RebuiltNotebook

_LONGEST_LINE = 300  # matching several blanks backtracks


def typed_answers(cloze: Cloze, source: str) -> dict[Gap, str]:
    """The text in each blank whose line is still recognisable."""
    return {gap: source[span].strip() for gap, span in _spans(cloze, source).items()}


def retyped(cloze: Cloze, source: str, answers: Mapping[Gap, str]) -> str:
    """The student's cell with other text in some of its recognisable blanks."""
    for gap, span in reversed(_spans(cloze, source).items()):
        if gap in answers:
            source = source[: span.start] + answers[gap] + source[span.stop :]
    return source


def _spans(cloze: Cloze, source: str) -> dict[Gap, slice]:
    """Where in `source` each blank's text stands, in order."""
    lines, offset = [], 0
    for whole, code in zip(source.split("\n"), without_comments(source).split("\n"), strict=True):
        if 0 < len(code.strip()) <= _LONGEST_LINE:
            lines.append((offset + len(code) - len(code.lstrip()), code.strip()))
        offset += len(whole) + 1
    spans: dict[Gap, slice] = {}
    start = 0
    for released in cloze.lines:
        if any(isinstance(piece, Gap) and not piece.is_blank for piece in released):
            continue
        # Given lines are followed too, so that a line which is all blank finds its own place.
        for index, (offset, line) in enumerate(lines[start:], start):
            if match := _pattern(released).fullmatch(line):
                blanks = (piece for piece in released if isinstance(piece, Gap))
                for group, gap in enumerate(blanks, 1):
                    spans[gap] = slice(offset + match.start(group), offset + match.end(group))
                start = index + 1
                break
    return spans


def blanks_of(master: Master) -> Iterator[tuple[str, MasterCell, Gap]]:
    """Each blank, with a name for it that can be stored."""
    for slot in master.answers:
        if not slot.cloze:
            continue
        for number, gap in enumerate(slot.cloze.gaps):
            if gap.is_blank:
                yield f"{master.name}/{slot.grade_id}/{number}", slot, gap


def typed_in_blanks(master: Master, work: RebuiltNotebook) -> dict[str, str]:
    typed: dict[Gap, str] = {}
    for slot in master.answers:
        if slot.cloze and any(gap.is_blank for gap in slot.cloze.gaps):
            typed |= typed_answers(slot.cloze, work.source_of(slot))
    return {name: typed[gap] for name, _, gap in blanks_of(master) if gap in typed}


def recognise(gap: Gap, text: str) -> KnownAnswer | None:
    return next((known for known in gap.known if is_same_code(known.text, text)), None)


def known_mistakes(cloze: Cloze, source: str) -> list[KnownAnswer]:
    found = [recognise(gap, text) for gap, text in typed_answers(cloze, source).items()]
    found += [
        known
        for gap in cloze.gaps
        if not gap.is_blank
        for known in gap.known
        if is_same_code(cloze.fill({gap: known.text}), source)
    ]
    return [known for known in found if known and not known.right]


@lru_cache(maxsize=1024)
def _pattern(released: Line) -> re.Pattern[str]:
    """The line with any spacing and either kind of quote."""
    text = without_comments("".join(p if isinstance(p, str) else "\0" for p in released))
    special = {"\0": "(.+?)", "'": "['\"]", '"': "['\"]"}
    pieces = re.findall(r"\w+|\S", text)
    return re.compile(r"\s*+".join(special.get(piece) or re.escape(piece) for piece in pieces))
