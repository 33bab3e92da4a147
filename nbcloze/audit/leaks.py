"""Finds solutions and hidden tests that can be read in a release."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from nbcloze.analysis.names import bound_names
from nbcloze.analysis.prose import text_key
from nbcloze.analysis.syntax import all_nodes, parse
from nbcloze.analysis.tokens import token_text
from nbcloze.grading.mutants import source_lines
from nbcloze.master.blanks import Gap, Line
from nbcloze.master.mark_schemes import without_points
from nbcloze.master.model import GUARD_ID, Master, MasterCell

Leak = tuple[MasterCell, int, str]  # with its line

_TELLING = 12  # characters; shorter code recurs by chance
_TELLING_ALONE = 24  # for one line of a longer solution
# A task may quote what is to be returned. A plain call such as `f(n)` is only how it names `f`.
_RETURN = re.compile(r"^\s*return (?!\w+\([\w, ]*\)\s*$)")
_NO_SECRET = re.compile(r"\s*(import|from|def|class|print)\b")


def leaks(master: Master) -> Iterator[Leak]:
    cells = [cell for cell in master.cells if cell.id != GUARD_ID]
    released = "\n".join(text_key(cell.released) for cell in cells)
    code = "\n".join(token_text(cell.released) for cell in cells if cell.kind == "code")
    for slot in master.answers:
        if not slot.cloze:
            continue
        for line in slot.cloze.lines:
            yield from _solution(slot, dict(_secrets(slot, line)), released, code)
    for slot in master.with_points:
        yield from _mark_scheme(slot, released)
    for test in master.tests:
        yield from _hidden_tests(master, test, released)
    for question in master.questions:
        for slot in question.answers:
            for test in question.tests:
                yield from _spelt_out(master, slot, test)


def _secrets(slot: MasterCell, line: Line) -> Iterator[tuple[int, str]]:
    """The lines of a solution that say something about the answer."""
    if not (gaps := [piece for piece in line if isinstance(piece, Gap)]):
        return
    text = "".join(piece if isinstance(piece, str) else piece.solution for piece in line)
    nodes = all_nodes(slot.solved)
    documented = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef))
    docstrings = text_key("".join(ast.get_docstring(node) or "" for node in documented))
    for number, each in zip(source_lines(slot, gaps[0]), text.split("\n"), strict=True):
        if slot.kind != "code":
            yield number, text_key(each)
        elif not _NO_SECRET.match(each) and token_text(each).strip('"') not in docstrings:
            yield number, token_text(_RETURN.sub("", each))


def _solution(
    slot: MasterCell, secrets: dict[int, str], released: str, code: str
) -> Iterator[Leak]:
    shown = {n: s for n, s in secrets.items() if len(s) >= _TELLING and s in released}
    mostly = 2 * sum(map(len, shown.values())) > sum(map(len, secrets.values()))
    for number, secret in shown.items():
        # A line that given code also runs is a worked example, unless little else is asked.
        quoted = slot.kind == "code" and len(secret) >= _TELLING_ALONE and secret not in code
        if mostly or quoted:
            yield slot, number, "this line of the solution also stands in the release"


def _mark_scheme(slot: MasterCell, released: str) -> Iterator[Leak]:
    for number, line in slot.scheme.lines:
        secret = text_key(without_points(line))
        if len(secret) >= _TELLING_ALONE and secret in released:
            yield slot, number, "this line of the mark scheme also stands in the release"


def _hidden_tests(master: Master, test: MasterCell, released: str) -> Iterator[Leak]:
    hidden, lines = master.delimiters.hidden.lines(test.source), test.source.split("\n")
    spans = [(number, number) for number in sorted(hidden)]
    if master.is_python and (tree := parse(test.source)):
        checks = (node for node in ast.walk(tree) if isinstance(node, ast.Assert | ast.Expr))
        spans = [(node.lineno, node.end_lineno or node.lineno) for node in checks]
    for first, last in spans:
        secret = token_text("\n".join(lines[first - 1 : last]))
        is_test = first in hidden and re.match(r"[\w.]*(assert|expect|stopifnot)", secret)
        if is_test and len(secret) >= _TELLING and secret in released:
            yield test, first, "this hidden test also stands in the release"


def _spelt_out(master: Master, slot: MasterCell, test: MasterCell) -> Iterator[Leak]:
    hidden = master.delimiters.hidden.lines(test.source)
    visible = [(n, text) for n, text in enumerate(test.source.split("\n"), 1) if n not in hidden]
    for before, gap in _blanks(slot):
        if gap.solution in bound_names(slot.solved):
            continue
        answer = re.compile(_as_answer(gap.solution, before))
        for number, text in visible:
            if answer.search(re.sub(r"(\bround\(.*), *\d+\)", r"\1)", text)):
                yield test, number, f"the visible check spells out the answer {gap.solution}"


def _blanks(slot: MasterCell) -> Iterator[tuple[str, Gap]]:
    """Each blank of an answer, with the character before it."""
    if not slot.cloze:
        return
    for line in slot.cloze.lines:
        for before, piece in pairwise(("", *line)):
            if isinstance(piece, Gap) and piece.is_blank:
                yield str(before)[-1:], piece


def _as_answer(solution: str, before: str) -> str:
    """A pattern for a blank's text, used in the way that the blank uses it."""
    text = r"\s*".join(map(re.escape, re.findall(r"[\w.]+|\S", solution)))
    if solution in ("0", "1"):  # these bound every share and count
        return rf"== *{text}(?![\w.])"
    if re.fullmatch(r"[\d.]+", solution):  # not in `0.3`, `x[3]` or "Part 3"
        return rf"(?<![\w.\[])(?<![Pp]art )(?<![Qq]uestion )(?<![Tt]ask ){text}(?!\w|\.\d)"
    if solution.isalpha() and before in (".", '"', "'"):  # not the same word in a sentence
        return rf"\.{text}\b|\b{text}\(" if before == "." else rf"['\"`]{text}['\"`]"
    return rf"(?<!\w){text}(?!\w)"
