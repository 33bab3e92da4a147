"""The checks that a release with blanks gets: see "Checks in the notebook" in docs/masters.md.

They are only in the file that students get. The grader takes them out again, and never runs them.
"""

import builtins
import copy
import re
from collections.abc import Iterator, Mapping
from importlib.resources import files
from textwrap import indent
from typing import Any

import nbformat
from nbgrader.utils import compute_checksum

from nbcloze.analysis.ipython import is_cell_magic
from nbcloze.analysis.names import bound_names, needed_names, read_names
from nbcloze.analysis.prose import text_key
from nbcloze.analysis.tokens import STRING_OR_COMMENT, without_comments
from nbcloze.master import watcher
from nbcloze.master.blanks import BLANK
from nbcloze.master.model import GUARD_ID, Master, MasterCell, Node, Role
from nbcloze.master.titles import cell_titles
from nbcloze.master.unfilled_blanks import quoted_blanks

FINAL_CHECK_ID = "nbcloze-final-check"
SKIPPED_GUARD = "First run the folded cell at the top, then the cells below it."

_GUARD_TITLE = "# @title Run this cell first. It tells you when a blank is still empty."
_FINAL_TITLE = "# @title Final check. Run it to list what is empty, has failed or has not been run."
_REMINDER = f"""\
if "_homework" not in globals():
    from IPython.core.error import UsageError
    raise UsageError("{SKIPPED_GUARD}")
"""
_GUARD = """\
{title}
def _watch_for_blanks():
    # A student's own variable, such as `sum`, must not take the place of one of these.
    from builtins import {builtins}

{watcher}
    cells = [
{cells}
    ]
    watcher = Watcher(get_ipython(), cells, {quoted_blanks!r}, {string_or_comment!r})
    watcher.start()
    return watcher


_homework = _watch_for_blanks()"""

# These know the checks of every release so far, even once an editor has reformatted them.
_ANY_GUARD = re.compile(
    r"(?:^# @title Run this cell first.*\n)?^def _watch_for_blanks\((?s:.*)"
    r"^(?:_homework = _watch_for_blanks\(\)|_steps\.append\(_watch_for_blanks\))",
    re.MULTILINE,
)
_ANY_CALL = re.compile(
    r"^(?:# @title Final check\..*\n?"
    r"""|if ["']_homework["'] not in globals\(\):.*\n(?:[ \t].*\n?|\n(?=[ \t]))*"""
    r"|_homework\.(?:check|report)\(.*\n?)",
    re.MULTILINE,
)
_TOP_COMMENTS = re.compile(r"(?:#.*\n)*")
_KINDS = {Role.ANSWER: "task", Role.TEST: "check", Role.GIVEN: "given", Role.FREE: "scratch"}
_SHORTEST_LANDMARK, _LONGEST_LANDMARK, _MOST_LANDMARKS = 3, 40, 8


def guard_cell() -> Any:
    """The first code cell as the grader knows it. `with_checks` gives it its code."""
    return _folded(_GUARD_TITLE, GUARD_ID)


def with_checks(master: Master) -> Node:
    """The master's release, with a watcher, a call to it in each test, and a final check."""
    slots = [cell for cell in master.cells if cell.kind == "code"]
    if not slots or slots[0].id != GUARD_ID:
        return master.release
    release: Any = copy.deepcopy(master.release)
    for slot in slots:
        node = release["cells"][slot.index]
        if slot.id == GUARD_ID:
            node.source = _guard_source(master)
        elif slot.role is Role.TEST:
            _begin_with(node, f'{_REMINDER}_homework.check("{slot.id}")\n')
        elif slot.role is Role.GIVEN and slot is slots[1]:
            _begin_with(node, _REMINDER)
        # With this tag, Jupyter's Run All goes on after an error, and so reaches the final check.
        node.metadata.tags = [*dict.fromkeys([*node.metadata.get("tags", ()), "raises-exception"])]
    final_check = f"{_FINAL_TITLE}\n{_REMINDER}_homework.report()"
    release["cells"].append(_folded(final_check, FINAL_CHECK_ID))
    with_all: Node = release
    return with_all


def without_checks(source: str) -> str:
    """A cell's text, without what `with_checks` put into it."""
    if "_watch_for_blanks" in source:
        source = _ANY_GUARD.sub(_GUARD_TITLE, source, count=1)
    return _ANY_CALL.sub("", source) if "_homework" in source else source


def is_final_check(source: str) -> bool:
    """Whether it is that cell, with nothing of the student's in it."""
    return "_homework.report()" in source and not without_checks(source).strip()


def _folded(source: str, cell_id: str) -> Any:
    fixed = {"editable": False, "deletable": False}
    metadata = {"cellView": "form", "jupyter": {"source_hidden": True}, **fixed}
    return nbformat.v4.new_code_cell(source, id=cell_id, metadata=metadata)


def _begin_with(node: Any, lines: str) -> None:
    if is_cell_magic(node.source):  # which must stay on the first line
        return
    comments = _TOP_COMMENTS.findall(node.source)[0]
    node.source = f"{comments}{lines}{node.source.removeprefix(comments)}"
    if "checksum" in node.metadata.nbgrader:  # or Validate would report a changed cell
        node.metadata.nbgrader.checksum = compute_checksum(node)


def _guard_source(master: Master) -> str:
    answers = [cell for cell in master.answers if cell.kind == "code"]
    code = (files("nbcloze.master") / "watcher.py").read_text("utf-8")
    source = _GUARD.format(
        title=_GUARD_TITLE,
        builtins=", ".join(sorted(read_names(code).intersection(vars(builtins)))),
        watcher=indent(code, " " * 4),
        cells=indent("\n".join(f"{_spelt(cell)}," for cell in watched_cells(master)), " " * 8),
        quoted_blanks=sorted({b for c in answers for b in quoted_blanks(c.released, c.solved)}),
        string_or_comment=STRING_OR_COMMENT,
    )
    # Spelt so that the guard does not object to itself when it is run again.
    return source.replace(BLANK, r"\x5f\x5f\x5f")


def _spelt(cell: watcher.Cell) -> str:
    fields = (f"{name}={value!r}" for name, value in cell._asdict().items() if value)
    return f"Cell({', '.join(fields)})"


def watched_cells(master: Master) -> Iterator[watcher.Cell]:
    """What the watcher knows of each cell. All of it can be read in the release."""
    titles = cell_titles(master)
    slots = [cell for cell in master.cells if cell.kind == "code" and cell.id != GUARD_ID]
    lines = {slot: [text_key(line) for line in slot.released.split("\n")] for slot in slots}
    for slot in slots:
        cell = watcher.Cell(slot.id, _KINDS[slot.role], titles[slot])
        if slot.role in (Role.TEST, Role.GIVEN):
            cell = cell._replace(needs=tuple(sorted(needed_names(slot.released))))
        if slot.role is Role.TEST and is_cell_magic(slot.released):
            continue
        if slot.role is Role.TEST:
            answers = next(each.answers for each in master.questions if slot in each.tests)
            yield cell._replace(
                tasks=tuple(answer.id for answer in answers if _is_tested(answer, answers, slot)),
                has_hidden_tests=master.delimiters.hidden.begin in slot.source,
            )
        else:
            code = without_comments(slot.released)
            is_stub = slot.role is Role.ANSWER and "raise NotImplementedError" in code
            yield cell._replace(
                landmarks=_landmarks(slot, lines),
                makes=_made_by(slot),
                stub=watcher.code_digest(code) if is_stub else 0,
            )
    for slot in master.answers:
        if slot.kind != "code":
            yield watcher.Cell(slot.id, "written", titles[slot])


def _is_tested(answer: MasterCell, answers: tuple[MasterCell, ...], test: MasterCell) -> bool:
    """An earlier answer that the check does not read must not keep it from running."""
    return answer is answers[-1] or not needed_names(test.released).isdisjoint(_made_by(answer))


def _made_by(slot: MasterCell) -> tuple[str, ...]:
    """The variables that it makes, as far as its released text names them."""
    is_open = slot.cloze and not all(gap.is_blank for gap in slot.cloze.gaps)
    named = re.findall(r"\w+", slot.released) if is_open else bound_names(slot.released)
    return tuple(sorted(bound_names(slot.solved).intersection(named)))


def _landmarks(slot: MasterCell, lines: Mapping[MasterCell, list[str]]) -> tuple[str, ...]:
    starts = [line.partition(BLANK)[0][:_LONGEST_LANDMARK] for line in lines[slot]]
    starts = [each for each in starts if not re.search("YOURCODEHERE|NotImplementedError", each)]
    if slot.role is Role.ANSWER:  # a student's own lines will begin with the names to define
        starts += [f"{name}=" for name in _made_by(slot) if name not in bound_names(slot.released)]
    others = [line for other, own in lines.items() if other is not slot for line in own]
    telling = [
        start
        for start in dict.fromkeys(starts)
        if len(start) >= _SHORTEST_LANDMARK and not any(line.startswith(start) for line in others)
    ]
    return tuple(telling[:_MOST_LANDMARKS])
