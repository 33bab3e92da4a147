"""Leaving out the earlier cells that a question does not need, so that a trial of it is short.

This is a guess from the names in the code. Whoever uses it must check it with right answers.
"""

import ast
from dataclasses import replace

from nbcloze.analysis.python import bound_by, changes, imports, parse
from nbcloze.master.model import Question, Role
from nbcloze.submission.rebuilding import RebuiltCell, RebuiltNotebook


def needed_by(question: Question, work: RebuiltNotebook) -> set[int]:
    """The places of the question's own cells, and of those that it depends on."""
    sources = [_code(cell) for cell in work.cells[: question.tests[-1].index + 1]]
    modules = {name for source in sources for name in imports(source)}
    places, wanted = set[int](), set[str]()
    for at, source in reversed([*enumerate(sources)]):
        tree = parse(source)
        own = at >= question.answers[0].index
        if own or not tree or wanted & (bound_by(tree) | (changes(source) - modules)):
            places.add(at)
            for statement in reversed(tree.body if tree else []):
                # A loop or a branch may leave a variable as it was.
                certain = not isinstance(statement, ast.If | ast.For | ast.While | ast.Try)
                wanted -= bound_by(statement) if certain else set()
                wanted |= _free_names(statement)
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


def _free_names(statement: ast.stmt) -> set[str]:
    nodes = [*ast.walk(statement)]
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    if isinstance(statement, ast.Assign):
        loaded = (n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
        return {node.id for node in loaded}
    if isinstance(statement, ast.FunctionDef):
        names -= {node.arg for node in nodes if isinstance(node, ast.arg)}
        names = names.difference(*map(bound_by, statement.body))
    return names - bound_by(statement.target) if isinstance(statement, ast.For) else names
