"""Mends a master's cell that has a mistake in a marker, so that work can still be graded.

Such a master is never released. But its cells are shown on students' pages, so a line that may be
secret is taken to be secret, unless students were given it.
"""

import re
from collections.abc import Collection

from nbcloze.analysis.tokens import without_comments
from nbcloze.master.delimiters import Delimiters, LineError, Region
from nbcloze.master.model import Node, Role, check_cell, role_of

_COMMENT_SIGN = re.compile(r"\s*(?:#+|=+|%+|//|--)?")
_ANNOTATION = re.compile(r"\s*#\s*(\||HINT:)")


def mended(cell: Node, delimiters: Delimiters, given: Collection[str]) -> str:
    """The cell's text with no slip. `given` are its lines in the last release."""
    source = cell["source"]
    markers = set(map(delimiters.meant_by, source.split("\n"))) - {None}
    if role_of(cell) is Role.ANSWER and markers <= {delimiters.scheme.begin, delimiters.scheme.end}:
        region = delimiters.solution
        source = f"# {region.begin}\n{source}\n# {region.end}"  # all is secret
    for _ in range(source.count("\n") + 2):  # each round puts a line right
        source = _with_sound_regions(source.split("\n"), cell, delimiters, given)
        try:
            check_cell({**cell, "source": source}, delimiters)
            break
        except LineError as error:
            source = _with_line_hidden(source.split("\n"), error.line - 1, cell, delimiters, given)
    return str(source)


def _with_sound_regions(
    lines: list[str], cell: Node, delimiters: Delimiters, given: Collection[str]
) -> str:
    """Each run of secret lines goes in a region of the cell's own kind, or else is left out."""
    meant = [delimiters.meant_by(line) for line in lines]
    secret = {at for at, marker in enumerate(meant) if marker}
    for region in delimiters:
        secret |= _secret_lines(lines, meant, region, given)
    own = _own_region(cell, delimiters)
    result, run = [], list[int]()
    for at in range(len(lines) + 1):
        if at in secret:
            run.append(at)
            continue
        inside = [lines[each] for each in run if not meant[each]]
        if own and inside:
            marker_line = next(lines[each] for each in run if meant[each])
            sign = _COMMENT_SIGN.findall(marker_line)[0]
            result += [f"{sign} {own.begin}", *inside, f"{sign} {own.end}"]
        result += lines[at : at + 1]
        run = []
    return "\n".join(result)


def _secret_lines(
    lines: list[str], meant: list[str | None], region: Region, given: Collection[str]
) -> set[int]:
    """A marker without a partner reaches as far as there are lines that students lack."""
    withheld = [at for at, line in enumerate(lines) if line.strip() and line not in given]
    withheld = [at for at in withheld if not meant[at]]
    secret, opened, closed = set[int](), None, -1
    for at, marker in enumerate([*meant, region.begin]):  # the last ends a region left open
        if marker == region.begin:
            if opened is not None:
                last = max((each for each in withheld if each < at), default=opened)
                secret.update(range(opened, last + 1))
            opened = at
        elif marker == region.end:
            if opened is None:
                opened = min((each for each in withheld if closed < each < at), default=at)
            secret.update(range(opened, at))
            opened, closed = None, at
    return secret


def _with_line_hidden(
    lines: list[str], at: int, cell: Node, delimiters: Delimiters, given: Collection[str]
) -> str:
    """Without the line's comment, where blanks and known answers are declared."""
    code = without_comments(lines[at]).rstrip()
    above, below = lines[:at], lines[at + 1 :]
    while below and _ANNOTATION.match(below[0]):
        del below[0]
    if not code:
        return "\n".join([*above, *below])
    if code in given and code != lines[at]:
        return "\n".join([*above, code, *below])
    region = _own_region(cell, delimiters) or delimiters.hidden
    begin, end = f"# {region.begin}", f"# {region.end}"
    if role_of(cell) is Role.TEST:  # the statement may go on
        return "\n".join([*above, begin, code, *below, end])
    return "\n".join([*above, begin, code, end, *below])


def _own_region(cell: Node, delimiters: Delimiters) -> Region | None:
    if cell["metadata"].get("nbgrader", {}).get("task"):
        return delimiters.scheme
    return {Role.ANSWER: delimiters.solution, Role.TEST: delimiters.hidden}.get(role_of(cell))
