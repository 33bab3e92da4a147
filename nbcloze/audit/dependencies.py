"""Finds the earlier cells that a question needs, so that a trial can leave out the others.

This is a guess from the names in the code. Whoever uses it must check it with right answers.
"""

import ast
from dataclasses import replace

from nbcloze.analysis.imports import imported_names
from nbcloze.analysis.names import bound_names, changed_names
from nbcloze.analysis.scopes import names_in
from nbcloze.analysis.syntax import parse, top_level
from nbcloze.master.model import Question, Role
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook


def needed_by(question: Question, work: RebuiltNotebook) -> set[int]:
    """The places of the question's own cells, and of those that it depends on."""
    sources = [_code(cell) for cell in work.cells[: question.tests[-1].index + 1]]
    modules = {name for source in sources for name in imported_names(source)}
    places, wanted = set[int](), set[str]()
    for at, source in reversed([*enumerate(sources)]):
        own = at >= question.answers[0].index
        written = bound_names(source) | (changed_names(source) - modules)
        if own or not parse(source) or wanted & written:
            places.add(at)
            for statement in reversed(top_level(source)):
                names = names_in([statement])
                # A loop or a branch may leave a variable as it was.
                if isinstance(statement, ast.If | ast.For | ast.While | ast.Try):
                    wanted |= names.read
                else:
                    wanted = (wanted - names.bound) | names.free
    return places


def only(places: set[int], work: RebuiltNotebook) -> RebuiltNotebook:
    """The other cells stay as empty ones, but for tests, which are run from the master's text."""
    cells = work.cells[: max(places) + 1]
    return RebuiltNotebook(
        [
            cell if at in places else replace(cell, source="")
            for at, cell in enumerate(cells)
            if at in places or not _is_test(cell)
        ]
    )


def _is_test(cell: RebuiltCell) -> bool:
    return cell.slot is not None and cell.slot.role is Role.TEST


def _code(cell: RebuiltCell) -> str:
    if cell.kind != "code":
        return ""
    return cell.slot.source if cell.slot and _is_test(cell) else cell.source
